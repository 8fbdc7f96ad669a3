from reticle.cli import main

raise SystemExit(main())
