# A detection with its mask on the depth image.
int32[4] bbox         # Left, top, right and bottom in the colour image's pixels.
LabelScores scores
uint8[] mask_png      # The mask, which has the size of the observation's depth image.
string depth_source   # "plane" or "model" if it fills a hole. Empty means the same source as the observation's.
