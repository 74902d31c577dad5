"""GMU-S against a ResNet with and without dropout. The authors' code gives dropout to GMU-S alone."""
