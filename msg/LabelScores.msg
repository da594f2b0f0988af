string[] labels
float64[] scores   # One score for each label, from 0 to 1.
