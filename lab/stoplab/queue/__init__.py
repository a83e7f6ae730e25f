"""How stored attempts come to be marked: in which order, by whom, and what is kept."""
