"""What a lead does: plan the annotation of a new language, from unlabelled text and prices."""
