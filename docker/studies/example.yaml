# Compose's containers see this folder as /studies. Put your studies and their data here, or name another folder in
# BUDGETXFER_STUDIES. To run this one, type example.yaml in the trigger form.
extends: demo
name: example
seeds: [1]
