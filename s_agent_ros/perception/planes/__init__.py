"""The smooth surfaces of one depth image, and the floor and walls among them."""
