"""Black-box tests of `reticle compare`: real builds, a real browser, the public interface only."""
