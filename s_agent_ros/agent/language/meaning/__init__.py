"""What each rule of the grammar means: a method of its name takes the meanings of its parts."""
