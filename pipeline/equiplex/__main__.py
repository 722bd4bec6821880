from equiplex.cli import main

main()
