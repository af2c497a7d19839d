"""What a ResourceManager adds to the recording at each poll."""
