"""What a trigger does when it fires."""
