"""All that training knows of each game: a folder with its `KIT`, networks and belief evidence."""
