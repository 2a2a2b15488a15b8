"""What the homework's parser rests on: its states, their places, and the search."""
