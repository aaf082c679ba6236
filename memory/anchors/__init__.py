"""What a note is about in the code, and whether that still is as it was. A check never writes to the note."""
