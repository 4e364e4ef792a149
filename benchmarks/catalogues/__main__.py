from benchmarks.catalogues.run import main

main()
