"""An audit in files: metrics.json, the folder of `evaluate`, and the small files that git keeps."""
