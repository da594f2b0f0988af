"""What has come, gone or moved, as depth shows it."""
