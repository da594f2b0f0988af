# The right outcome of each question in phrasings/openeqa.txt when it is asked of flat.FLAT, by line
# number. The outcomes are model-labelled, from the questions and the flat's boxes.
#
# value, objects: The answer's value, and the ids of the objects that the answer is about.
# gap: The kinds of Gap that are true of the question. test_openeqa.py defines the kinds.
# about: A noun that the Gap must name.
# known_failure: Why the rules planner does not give this outcome yet.

1: {gap: [needs_judgement, not_understood]}
2: {gap: [needs_judgement, not_understood]}
3: {gap: [needs_judgement, unverified_description]}
4: {gap: [needs_judgement, not_understood]}
5: {gap: [needs_judgement, not_understood]}
6: {gap: [needs_rooms_or_walls, needs_judgement]}
7: {gap: [needs_judgement]}
8: {value: false, objects: []}
9: {value: false, objects: []}
10: {gap: [not_understood]}
11: {gap: [needs_judgement]}
12: {gap: [no_such_object, unverified_description], about: bag}
13: {gap: [no_such_object, not_understood]}
14: {gap: [not_understood]}
15: {gap: [not_understood]}
16: {gap: [needs_rooms_or_walls]}
17: {gap: [needs_judgement, unverified_description]}
18: {gap: [needs_judgement, not_understood]}
19: {gap: [no_such_object, unverified_description], about: roll}
20: {gap: [not_understood]}
21: {gap: [needs_rooms_or_walls, needs_judgement]}
22: {gap: [needs_judgement, not_understood]}
23: {gap: [needs_judgement, not_understood]}
24: {gap: [needs_judgement, not_understood]}
25: {gap: [needs_judgement, not_understood]}
26: {gap: [needs_judgement, not_understood]}
27: {gap: [needs_judgement, not_understood]}
28: {gap: [needs_judgement, not_understood]}
29: {gap: [needs_rooms_or_walls, needs_judgement]}
30: {gap: [needs_judgement]}
31: {gap: [not_understood]}
32: {gap: [needs_rooms_or_walls]}
33: {gap: [not_understood]}
34: {gap: [needs_rooms_or_walls]}
35: {gap: [unverified_description], about: painting,
  known_failure: "The flowers that the painting shows are read as an object that stands on it."}
36: {gap: [no_such_object], about: piano}
37: {value: plant, objects: [plant_1]}
38: {gap: [no_such_object], about: dishwasher}
39: {gap: [no_such_object, not_understood]}
40: {value: [], objects: []}
41: {gap: [unverified_description], about: sofa,
  known_failure: "The first colour, whose noun is left out, is read as the name of an object."}
42: {gap: [unverified_description], about: table}
43: {gap: [no_such_object], about: pencil}
44: {gap: [no_such_object], about: counter}
45: {gap: [no_such_object], about: bed}
46: {gap: [unverified_description], about: armchair,
  known_failure: "The Gap says that none was found, though any of the three chairs might be one."}
47: {gap: [unverified_description], about: couch}
48: {gap: [no_such_object, not_understood]}
49: {gap: [needs_rooms_or_walls]}
50: {gap: [needs_rooms_or_walls, not_understood]}
51: {value: [table, chair], objects: [table_1, chair_1]}
52: {gap: [needs_rooms_or_walls]}
53: {gap: [ambiguous], about: table}
54: {gap: [no_such_object], about: desk}
55: {gap: [no_such_object], about: blackboard}
56: {gap: [needs_rooms_or_walls]}
57: {gap: [no_such_object], about: calculator}
58: {gap: [no_such_object], about: printer}
59: {gap: [no_such_object, not_understood]}
60: {value: [table, cup], objects: [table_2, cup_2],
  known_failure: "Objects more than 1.5 m to the side are left out, as the answer's assumptions say."}
61: {gap: [no_such_object], about: stairs}
62: {gap: [no_such_object], about: piano}
63: {gap: [no_such_object], about: container}
64: {gap: [needs_judgement]}
65: {gap: [needs_judgement, no_such_object]}
66: {gap: [no_named_region], about: plant}
67: {gap: [no_such_object], about: shelf}
68: {gap: [no_such_object, not_understood]}
69: {gap: [ambiguous], about: table}
70: {gap: [unverified_description], about: picture}
71: {gap: [no_such_object, unverified_description], about: flower}
72: {gap: [no_such_object], about: pillow}
73: {gap: [needs_judgement, not_understood]}
74: {value: [4.5, 1, 1.7], objects: [picture_1]}
75: {gap: [no_such_object], about: lamp}
76: {gap: [no_such_object, unverified_description], about: bag}
77: {gap: [no_such_object, unverified_description], about: towel}
78: {gap: [no_such_object], about: pen}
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
92: {gap: [no_such_object, unverified_description], about: box}
93: {gap: [unverified_description], about: backpack}
94: {gap: [no_such_object], about: wire}
95: {gap: [unverified_description], about: bin}
96: {gap: [no_such_object], about: marker}
97: {gap: [no_such_object], about: bongo}
98: {gap: [no_such_object], about: broom}
99: {gap: [no_such_object], about: cat}
100: {gap: [no_such_object], about: board}
101: {gap: [no_such_object, unverified_description], about: cabinet}
102: {gap: [no_such_object], about: wardrobe}
103: {gap: [no_such_object], about: fire extinguisher}
104: {gap: [no_such_object], about: opener}
105: {gap: [no_such_object, unverified_description], about: bed}
106: {gap: [no_such_object], about: brush}
107: {gap: [no_such_object], about: keyboard}
108: {gap: [unverified_description], about: plant}
109: {gap: [unverified_description], about: painting}
110: {gap: [no_such_object, unverified_description], about: bottle}
111: {gap: [no_such_object, not_understood]}
112: {gap: [no_such_object, unverified_description], about: pillow}
113: {gap: [unverified_description], about: painting}
114: {gap: [no_such_object, unverified_description], about: cutter}
115: {value: [2, 1.1, 0.5], objects: [plant_1]}
116: {gap: [no_such_object, unverified_description], about: bottle}
117: {gap: [no_such_object], about: outlet}
118: {gap: [no_such_object], about: chest}
119: {gap: [no_such_object], about: remote control}
120: {gap: [no_such_object, unverified_description], about: statue}
121: {gap: [no_such_object, unverified_description], about: mirror}
122: {value: [-1, 1, 0.6], objects: [sink_1]}
123: {gap: [no_such_object], about: stool}
124: {gap: [no_such_object], about: stove}
125: {gap: [no_such_object], about: sweatshirt}
126: {gap: [no_such_object, unverified_description], about: fan}
127: {gap: [no_such_object], about: car}
128: {value: [0.1, 4, 0.15], objects: [trash_can_1]}
129: {gap: [no_such_object], about: umbrella}
130: {gap: [unverified_description], about: sofa}
131: {gap: [no_such_object], about: whiteboard}
132: {gap: [unverified_description], about: chair}
133: {gap: [no_such_object], about: wreath}
134: {gap: [no_such_object], about: eraser}
135: {value: [0.1, 4, 0.15], objects: [trash_can_1]}
136: {gap: [no_such_object], about: remote control}
137: {gap: [no_such_object], about: tape}
138: {gap: [no_such_object], about: desk}
139: {gap: [needs_rooms_or_walls, not_understood]}
140: {gap: [not_understood]}
141: {gap: [needs_rooms_or_walls, needs_judgement]}
142: {gap: [needs_rooms_or_walls, needs_judgement]}
143: {gap: [no_such_object], about: pot}
144: {gap: [not_understood]}
145: {gap: [no_named_region]}
146: {gap: [no_such_object], about: cleaner}
147: {gap: [no_such_object], about: book}
148: {value: [4.5, 1, 1.7], objects: [picture_1]}
149: {gap: [no_such_object, unverified_description], about: bowl}
150: {gap: [unverified_description], about: chair}
151: {gap: [no_such_object], about: fan}
152: {gap: [no_such_object], about: phone}
153: {gap: [unverified_description], about: lamp}
154: {gap: [needs_judgement]}
155: {gap: [needs_rooms_or_walls, not_understood]}
156: {gap: [unverified_description], about: armchair}
