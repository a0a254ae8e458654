from budgetxfer.cli import main

main()
