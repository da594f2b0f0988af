string[] labels
float64[] scores   # One for each label, from 0 to 1.
