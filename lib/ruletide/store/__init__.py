"""Result folders: reading them, replacing their files safely, and the ratings kept in them."""
