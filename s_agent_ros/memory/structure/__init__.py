"""The structure of the mapped space: storeys, their free floor, walls, doorways and rooms."""
