"""Camera poses from TF, and SLAM's later corrections of them."""
