from mlrej_ui.cli import main

main()
