from hopsolve.cli.main import main

main()
