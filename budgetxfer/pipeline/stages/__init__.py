"""Each stage is a plain function of a run. The DAG, the pods and the command line all call these."""
