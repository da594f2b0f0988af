# The right outcome of each question in phrasings/openeqa.txt when it is asked of the real lounge,
# by line number. The outcomes are model-labelled, from the questions, lounge/inventory.json and the
# lounge's images. Each line has one of the first four keys.
#
# value: The answer's value, where that is no object or place.
# place_of: A class in the inventory. The answer is the position of an object of that class.
# objects: Classes in the inventory. The answer names one or more objects, all of those classes.
# gap: The kinds of Gap that are true of the question. test/openeqa.py defines the kinds.
# about: A noun that the Gap must name.
# known_failure: Why the product does not give this outcome yet.

1: {gap: [needs_judgement, not_understood]}
2: {gap: [needs_judgement, not_understood]}
3: {gap: [needs_judgement, no_such_object]}
4: {gap: [needs_judgement, not_understood]}
5: {gap: [needs_judgement, not_understood]}
6: {gap: [needs_rooms_or_walls, needs_judgement]}
7: {gap: [needs_judgement]}
8: {value: false}
9: {value: false,
  known_failure: "Small things that could not be named prevent a No."}
10: {gap: [not_understood]}
11: {gap: [needs_judgement]}
12: {gap: [no_such_object], about: bag}
13: {gap: [no_such_object, not_understood]}
14: {gap: [not_understood]}
15: {gap: [not_understood]}
16: {gap: [needs_rooms_or_walls, not_understood]}
17: {gap: [needs_judgement, no_such_object]}
18: {gap: [needs_judgement, not_understood]}
19: {value: false}
20: {gap: [not_understood]}
21: {gap: [needs_rooms_or_walls, needs_judgement, not_understood]}
22: {gap: [needs_judgement, not_understood]}
23: {gap: [needs_judgement, not_understood]}
24: {gap: [needs_judgement, not_understood]}
25: {gap: [needs_judgement, not_understood]}
26: {gap: [needs_judgement, not_understood]}
27: {gap: [needs_judgement, not_understood]}
28: {gap: [needs_judgement, not_understood]}
29: {gap: [needs_rooms_or_walls, needs_judgement, not_understood]}
30: {gap: [needs_judgement]}
31: {gap: [not_understood]}
32: {gap: [needs_rooms_or_walls, no_such_object]}
33: {gap: [not_understood]}
34: {gap: [needs_rooms_or_walls, not_understood]}
35: {gap: [no_such_object], about: painting}
36: {gap: [no_such_object], about: piano}
37: {objects: [chair, table]}
38: {objects: [chair, table],
  known_failure: "The dishwasher is not found."}
39: {gap: [no_such_object, not_understood]}
40: {objects: [cabinet]}
41: {gap: [no_such_object], about: sofa,
  known_failure: "The first colour, whose noun is left out, is read as the name of an object."}
42: {gap: [no_such_object, ambiguous, needs_rooms_or_walls]}
43: {gap: [no_such_object], about: pencil}
44: {objects: [table, chair, wipes canister, tissue, basket, apple, orange],
  known_failure: "The counter is mapped only as part of a cabinet."}
45: {gap: [no_such_object], about: bed}
46: {gap: [no_such_object], about: armchair}
47: {gap: [no_such_object], about: sofa}
48: {gap: [no_such_object, not_understood]}
49: {gap: [needs_rooms_or_walls, not_understood]}
50: {gap: [needs_rooms_or_walls, not_understood]}
51: {objects: [window, radiator, towel]}
52: {gap: [needs_rooms_or_walls, not_understood]}
53: {gap: [ambiguous], about: table,
  known_failure: "Neither table is accepted as a dining table."}
54: {gap: [no_such_object], about: desk}
55: {gap: [no_such_object], about: blackboard}
56: {gap: [needs_rooms_or_walls]}
57: {gap: [no_such_object], about: calculator}
58: {gap: [no_such_object], about: printer}
59: {gap: [no_such_object, not_understood]}
60: {gap: [no_such_object], about: painting}
61: {gap: [no_such_object], about: stairs}
62: {gap: [no_such_object], about: piano}
63: {gap: [no_such_object], about: container}
64: {gap: [needs_judgement]}
65: {gap: [needs_judgement]}
66: {value: kitchen and living room}
67: {gap: [no_such_object], about: shelf}
68: {gap: [no_such_object, not_understood]}
# The chairs are pushed in, but their backs are higher than the tables.
69: {value: [],
  known_failure: "The foosball table is taken for a third table, and the question is called ambiguous."}
70: {gap: [no_such_object], about: picture}
71: {gap: [no_such_object], about: flower}
72: {gap: [no_such_object], about: pillow,
  known_failure: "The search takes the backpack's side for a pillow."}
73: {gap: [needs_judgement, not_understood]}
74: {gap: [no_such_object], about: painting}
75: {place_of: lamp}
76: {place_of: paper bag,
  known_failure: "The paper bag by the coffee machine is not found."}
77: {place_of: paper towels,
  known_failure: "The paper towels on the counter are not found."}
78: {place_of: pen,
  known_failure: "The pen on the long table is not confirmed."}
79: {gap: [no_such_object], about: remote control}
80: {gap: [no_such_object], about: remote control}
81: {gap: [no_such_object], about: shoe}
82: {gap: [no_such_object], about: toothpaste}
83: {gap: [no_such_object], about: tape}
84: {gap: [no_such_object], about: vacuum cleaner}
85: {gap: [needs_judgement]}
86: {gap: [no_such_object], about: yahtzee}
87: {gap: [no_such_object], about: bathrobe}
88: {gap: [no_such_object], about: console}
89: {gap: [no_such_object], about: basket}
90: {gap: [no_such_object], about: marker}
91: {gap: [no_such_object], about: wallet}
92: {gap: [no_such_object], about: box}
93: {gap: [no_such_object], about: backpack}
94: {place_of: power strip,
  known_failure: "The black cable on the floor, beside the power strip, is not found."}
95: {gap: [no_such_object], about: trash can}
96: {gap: [no_such_object], about: marker}
97: {gap: [no_such_object], about: bongo}
98: {gap: [no_such_object], about: broom}
99: {gap: [no_such_object], about: cat}
100: {gap: [no_such_object], about: board}
101: {gap: [no_such_object], about: cabinet}
102: {gap: [no_such_object], about: wardrobe}
103: {gap: [no_such_object], about: fire extinguisher}
104: {gap: [no_such_object], about: opener}
105: {gap: [no_such_object], about: bed}
106: {gap: [no_such_object], about: brush}
107: {gap: [no_such_object], about: keyboard}
108: {gap: [ambiguous], about: plant,
  known_failure: "Several plants are large, but the answer gives only the largest in the map."}
109: {gap: [no_such_object], about: painting}
110: {gap: [no_such_object], about: bottle}
111: {gap: [no_such_object, not_understood]}
112: {gap: [no_such_object], about: pillow}
113: {gap: [no_such_object], about: painting}
114: {gap: [no_such_object], about: cutter}
115: {gap: [ambiguous], about: plant}
116: {place_of: soap dispenser,
  known_failure: "The bottle of soap on the counter is not confirmed."}
117: {gap: [ambiguous], about: outlet,
  known_failure: "None of the power outlets is confirmed."}
118: {gap: [no_such_object], about: chest}
119: {gap: [no_such_object], about: remote control}
120: {gap: [no_such_object], about: statue}
121: {gap: [no_such_object], about: mirror}
122: {place_of: sink}
123: {gap: [no_such_object], about: stool}
124: {gap: [no_such_object], about: stove}
125: {gap: [no_such_object], about: sweatshirt}
126: {gap: [no_such_object], about: fan,
  known_failure: "Three is read as the number of fans."}
127: {gap: [no_such_object], about: car}
128: {gap: [no_such_object], about: trash can,
  known_failure: "A palm's pot is taken for a trash can."}
129: {gap: [no_such_object], about: umbrella}
130: {gap: [no_such_object], about: sofa}
131: {gap: [no_such_object], about: whiteboard}
132: {gap: [no_such_object], about: chair,
  known_failure: "Two black chairs in front of the wooden table are accepted as wooden."}
133: {gap: [no_such_object], about: wreath}
134: {gap: [no_such_object], about: eraser}
135: {gap: [no_such_object], about: trash can,
  known_failure: "A palm's pot is taken for a trash can."}
136: {gap: [no_such_object], about: remote control}
137: {gap: [no_such_object], about: tape}
138: {gap: [no_such_object], about: desk}
139: {gap: [needs_rooms_or_walls, not_understood]}
140: {gap: [not_understood]}
141: {gap: [needs_rooms_or_walls, needs_judgement, no_such_object]}
142: {gap: [needs_rooms_or_walls, needs_judgement, not_understood]}
143: {gap: [ambiguous], about: pot}
144: {gap: [not_understood]}
145: {value: room_2}
146: {gap: [no_such_object], about: cleaner}
147: {gap: [no_such_object], about: book}
148: {gap: [ambiguous], about: artwork}
149: {gap: [no_such_object], about: bowl}
150: {gap: [ambiguous], about: chair}
151: {gap: [no_such_object], about: fan}
152: {gap: [no_such_object], about: phone}
153: {place_of: lamp,
  known_failure: "The search does not take the lamp for a standing lamp."}
154: {gap: [needs_judgement]}
155: {gap: [needs_rooms_or_walls, not_understood]}
156: {value: [],
  known_failure: "The chairs are not ruled out as armchairs."}
