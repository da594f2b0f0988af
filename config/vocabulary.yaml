# What the detector looks for in every keyframe. docs/configuration.md explains the keys.
things:
  # Seats, tables and beds
  sofa: {synonyms: [couch, settee], stands: true, front: seat}
  chair: {kinds: [armchair, office chair, dining chair], stands: true, front: seat}
  stool: {stands: true}
  bench: {stands: true}
  table: {kinds: [dining table, round table, coffee table, side table], stands: true}
  desk: {stands: true}
  bed: {stands: true}
  crib: {synonyms: [cot], stands: true}

  # Storage
  cabinet: {synonyms: [cupboard], kinds: [filing cabinet, kitchen cabinet, sideboard, chest of drawers]}
  wardrobe: {stands: true}
  nightstand: {synonyms: [bedside table], stands: true}
  bookshelf: {synonyms: [bookcase]}
  shelf:
  coat rack: {synonyms: [coat stand]}
  shoe rack:
  box: {kinds: [cardboard box]}
  basket: {kinds: [laundry basket]}
  crate:
  bucket:
  trash can: {synonyms: [bin, trash bin, rubbish bin, garbage can, wastebasket]}

  # Parts of the building
  door: {front: panel}
  window:
  stairs: {synonyms: [staircase]}
  radiator:
  fireplace:
  curtain:
  blinds:
  light switch:
  power outlet: {synonyms: [socket]}
  thermostat:
  air conditioner:
  fire extinguisher:
  smoke detector:
  sign:

  # Kitchen
  counter: {synonyms: [countertop, worktop], kinds: [kitchen counter]}
  sink: {synonyms: [washbasin], kinds: [kitchen sink, bathroom sink]}
  faucet: {synonyms: [tap]}
  refrigerator: {synonyms: [fridge], stands: true}
  oven:
  stove: {synonyms: [hob, cooktop]}
  range hood:
  microwave: {synonyms: [microwave oven]}
  dishwasher:
  coffee machine: {synonyms: [coffee maker]}
  kettle:
  toaster:
  blender:
  water dispenser: {synonyms: [water cooler]}
  cooking pot: {synonyms: [saucepan]}
  frying pan:
  cutting board:
  plate:
  bowl:
  cup: {kinds: [mug, paper cup]}
  drinking glass:
  bottle:
  jar:
  can:
  tray:
  knife:
  fork:
  spoon:
  paper towel roll:
  apple:
  banana:
  bread:

  # Bathroom and laundry
  toilet: {stands: true, front: seat}
  bathtub: {synonyms: [bath, tub], stands: true}
  shower:
  towel:
  toilet paper:
  soap dispenser:
  toothbrush:
  hair dryer:
  mirror: {front: panel}
  washing machine: {synonyms: [washer]}
  ironing board: {stands: true}
  vacuum cleaner:
  broom:

  # Electronics
  television: {synonyms: [tv, telly], front: panel}
  monitor: {synonyms: [computer monitor], kinds: [computer monitor], front: panel}
  laptop:
  computer: {kinds: [computer tower]}
  keyboard: {synonyms: [computer keyboard], kinds: [computer keyboard]}
  mouse: {synonyms: [computer mouse], kinds: [computer mouse]}
  printer:
  projector:
  telephone:
  mobile phone: {synonyms: [cell phone, smartphone]}
  tablet: {kinds: [tablet computer]}
  remote control: {synonyms: [remote]}
  game controller: {synonyms: [gamepad]}
  speaker: {synonyms: [loudspeaker], kinds: [loudspeaker]}
  headphones:
  camera:
  router: {kinds: [wifi router]}
  power strip:
  fan: {kinds: [electric fan, ceiling fan]}
  lamp: {kinds: [floor lamp, table lamp, desk lamp]}
  ceiling light:
  clock:

  # Office
  whiteboard: {front: panel}
  notice board: {synonyms: [bulletin board], front: panel}
  book:
  binder:
  paper: {kinds: [sheet of paper]}
  pen:
  scissors:
  stapler:
  tape: {kinds: [roll of tape]}

  # Decoration and textiles
  plant: {synonyms: [potted plant, houseplant], kinds: [potted plant]}
  vase:
  picture: {kinds: [painting, framed picture], front: panel}
  poster: {front: panel}
  candle:
  sculpture: {synonyms: [statue]}
  rug:
  pillow: {synonyms: [cushion]}
  blanket:

  # Belongings
  backpack: {synonyms: [rucksack]}
  handbag: {synonyms: [purse]}
  suitcase:
  plastic bag:
  umbrella:
  jacket: {synonyms: [coat]}
  hat:
  shoe:
  eyeglasses: {synonyms: [spectacles]}
  keys:
  wallet:

  # Leisure and equipment
  piano: {stands: true}
  guitar:
  teddy bear:
  ball:
  bicycle: {synonyms: [bike]}
  treadmill: {stands: true}
  ladder:
  toolbox:
  cart: {synonyms: [trolley], stands: true}
  wheelchair: {stands: true, front: seat}
  tripod:
  robot:

background: [wall, floor, ceiling, person]
