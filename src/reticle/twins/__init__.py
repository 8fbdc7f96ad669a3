"""Two builds from one repository: a ref and the working tree, each copied and served for one run."""
