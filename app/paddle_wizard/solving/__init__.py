"""From what is asked for to the packages that work: caps, a project's pins and its date, and builds from source."""
