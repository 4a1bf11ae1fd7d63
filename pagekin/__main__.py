from pagekin._cli.main import main

main()
