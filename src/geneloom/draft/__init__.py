"""From a folder of files to a first study file: `geneloom init --from`."""
