from ruletide.cli import main

main()
