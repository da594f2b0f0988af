int32[4] bbox      # Left, top, right and bottom in the colour image's pixels.
LabelScores scores
uint8[] mask_png   # The size of the observation's depth grid.
string depth_source  # Empty: the observation's.
