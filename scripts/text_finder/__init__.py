"""Train the two networks that find burned-in text, on planted text. Needs PyTorch."""
