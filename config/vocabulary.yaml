# The classes that the detector looks for in every keyframe. docs/configuration.md explains the keys.
things:
  # Seats, tables and beds
  sofa: {size_m: [1.2, 4], frequency: common, synonyms: [couch, settee, loveseat], stands: true, front: seat}
  chair: {size_m: [0.4, 1.5], frequency: common, kinds: [armchair, office chair, dining chair], stands: true, front: seat, compact: true}
  stool: {size_m: [0.3, 1], stands: true, compact: true}
  bench: {size_m: [0.8, 3], stands: true}
  table: {size_m: [0.4, 5], frequency: common, max_height_m: 1.3, kinds: [dining table, round table, coffee table, side table], stands: true, flat_top: true}
  desk: {size_m: [0.8, 3], frequency: common, stands: true, flat_top: true, parts: [cabinet, shelf]}
  bed: {size_m: [1.6, 2.6], frequency: common, stands: true}
  crib: {size_m: [0.8, 1.6], frequency: rare, synonyms: [cot], stands: true}

  # Storage
  cabinet: {size_m: [0.4, 4], frequency: common, synonyms: [cupboard, cabinetry], kinds: [filing cabinet, kitchen cabinet, sideboard, chest of drawers, media console], parts: [shelf]}
  wardrobe: {size_m: [1.5, 3.5], synonyms: [closet], kinds: [armoire], stands: true, parts: [door, cabinet, shelf]}
  nightstand: {size_m: [0.3, 0.8], synonyms: [bedside table, night table, bedside cabinet], stands: true}
  bookshelf: {size_m: [0.6, 4], frequency: common, synonyms: [bookcase, bookshelves], kinds: [shelving unit, empty bookcase], parts: [shelf, cabinet, bookshelf]}
  shelf: {size_m: [0.3, 3], frequency: common, max_height_m: 0.8}
  coat rack: {size_m: [0.4, 2.1], synonyms: [coat stand, coat hanger]}
  shoe rack: {size_m: [0.4, 1.5], frequency: rare}
  cardboard box: {size_m: [0.1, 1.2], frequency: common, synonyms: [box, carton]}
  basket: {size_m: [0.2, 0.9], kinds: [laundry basket]}
  crate: {size_m: [0.3, 1.2]}
  bucket: {size_m: [0.2, 0.6]}
  trash can: {size_m: [0.2, 1.2], frequency: common, synonyms: [bin, trash bin, rubbish bin, garbage can, garbage bin, waste bin, wastebasket, wastepaper basket, dustbin, waste container], compact: true}
  locker: {size_m: [0.8, 3], frequency: rare, stands: true, parts: [door, cabinet]}
  safe: {size_m: [0.3, 1.5], frequency: rare}
  plastic container: {size_m: [0.1, 0.9], synonyms: [storage box], kinds: [plastic storage box]}

  # Parts of the building
  door: {size_m: [1.7, 2.8], frequency: common, stands: true, front: panel}
  window: {size_m: [0.4, 4], frequency: common}
  stairs: {size_m: [1, 8], synonyms: [staircase]}
  radiator: {size_m: [0.4, 3], frequency: common}
  fireplace: {size_m: [0.6, 2.5], frequency: rare}
  curtain: {size_m: [0.9, 4], frequency: common}
  blinds: {size_m: [0.5, 3], synonyms: [window blind]}
  light switch: {size_m: [0.05, 0.25], frequency: common}
  power outlet: {size_m: [0.05, 0.25], frequency: common, synonyms: [socket]}
  thermostat: {size_m: [0.06, 0.25]}
  air conditioner: {size_m: [0.5, 1.5], frequency: rare}
  fire extinguisher: {size_m: [0.25, 0.9]}
  smoke detector: {size_m: [0.07, 0.2]}
  sign: {size_m: [0.1, 1.5], frequency: common, kinds: [exit sign, door sign]}
  fire alarm: {size_m: [0.08, 0.3]}
  intercom: {size_m: [0.1, 0.4], frequency: rare}
  first aid kit: {size_m: [0.15, 0.6], frequency: rare}
  air vent: {size_m: [0.15, 1.2]}
  electrical panel: {size_m: [0.3, 2], frequency: rare, synonyms: [fuse box]}
  handrail: {size_m: [0.8, 8], synonyms: [railing]}
  elevator: {size_m: [1.9, 3], frequency: rare, synonyms: [lift], kinds: [elevator door], stands: true, front: panel}
  drinking fountain: {size_m: [0.3, 1.2], frequency: rare, synonyms: [water fountain]}

  # Kitchen
  counter: {size_m: [0.9, 6], frequency: common, synonyms: [countertop, worktop], kinds: [kitchen counter]}
  sink: {size_m: [0.3, 1.2], frequency: common, synonyms: [washbasin, basin], kinds: [kitchen sink, bathroom sink]}
  faucet: {size_m: [0.1, 0.5], frequency: common, synonyms: [tap]}
  refrigerator: {size_m: [0.5, 2.2], frequency: common, synonyms: [fridge], stands: true, parts: [door]}
  oven: {size_m: [0.4, 1.1]}
  stove: {size_m: [0.4, 1.2], synonyms: [hob, cooktop, cooker, stovetop], kinds: [kitchen range], parts: [oven]}
  range hood: {size_m: [0.5, 1.3], frequency: rare}
  microwave: {size_m: [0.35, 0.8], frequency: common, synonyms: [microwave oven], compact: true}
  dishwasher: {size_m: [0.5, 1]}
  coffee machine: {size_m: [0.2, 0.8], synonyms: [coffee maker, espresso machine], kinds: [espresso machine], compact: true}
  kettle: {size_m: [0.15, 0.35]}
  toaster: {size_m: [0.15, 0.45]}
  blender: {size_m: [0.25, 0.55], frequency: rare}
  water dispenser: {size_m: [0.4, 1.6], frequency: rare, synonyms: [water cooler], parts: [bottle]}
  cooking pot: {size_m: [0.15, 0.45], synonyms: [saucepan]}
  frying pan: {size_m: [0.2, 0.6]}
  cutting board: {size_m: [0.2, 0.6]}
  plate: {size_m: [0.12, 0.4], frequency: common}
  bowl: {size_m: [0.1, 0.4], frequency: common}
  cup: {size_m: [0.06, 0.2], frequency: common, kinds: [mug, coffee mug, paper cup]}
  drinking glass: {size_m: [0.06, 0.25]}
  bottle: {size_m: [0.1, 0.4], frequency: common, kinds: [wine bottle, beer bottle, water bottle]}
  jar: {size_m: [0.06, 0.3]}
  can: {size_m: [0.06, 0.2], synonyms: [tin can]}
  tray: {size_m: [0.2, 0.7]}
  knife: {size_m: [0.12, 0.4]}
  fork: {size_m: [0.12, 0.25]}
  spoon: {size_m: [0.1, 0.35]}
  paper towel roll: {size_m: [0.2, 0.35]}
  apple: {size_m: [0.05, 0.12]}
  banana: {size_m: [0.12, 0.3]}
  orange: {size_m: [0.05, 0.12]}
  bread: {size_m: [0.1, 0.6]}
  pear: {size_m: [0.06, 0.14]}
  dish rack: {size_m: [0.3, 0.7], frequency: rare}
  rice cooker: {size_m: [0.2, 0.45], frequency: rare}
  jug: {size_m: [0.15, 0.35], synonyms: [pitcher]}
  snack bag: {size_m: [0.1, 0.4], kinds: [bag of snacks]}
  sponge: {size_m: [0.07, 0.18]}
  vending machine: {size_m: [1.4, 2.1], frequency: rare, stands: true}

  # Bathroom and laundry
  toilet: {size_m: [0.5, 1.1], frequency: common, synonyms: [loo, wc, lavatory], stands: true, front: seat}
  bathtub: {size_m: [1.2, 2.2], synonyms: [bath, tub], stands: true}
  shower: {size_m: [0.8, 2.5]}
  towel: {size_m: [0.25, 1.6], frequency: common}
  bathroom scale: {size_m: [0.25, 0.45], frequency: rare}
  soap dispenser: {size_m: [0.1, 0.3]}
  toothbrush: {size_m: [0.12, 0.25]}
  hair dryer: {size_m: [0.15, 0.35], frequency: rare}
  mirror: {size_m: [0.25, 2.5], front: panel}
  washing machine: {size_m: [0.6, 1.1], synonyms: [washer]}
  ironing board: {size_m: [0.9, 1.6], frequency: rare, stands: true}
  clothes iron: {size_m: [0.2, 0.35], frequency: rare}
  vacuum cleaner: {size_m: [0.3, 1.4], frequency: rare}
  broom: {size_m: [0.8, 1.7]}
  mop: {size_m: [0.9, 1.7], frequency: rare}
  toilet paper: {size_m: [0.09, 0.2], synonyms: [toilet roll]}
  tissue box: {size_m: [0.1, 0.3]}
  spray bottle: {size_m: [0.15, 0.35]}
  drying rack: {size_m: [0.7, 2], frequency: rare, stands: true}
  watering can: {size_m: [0.2, 0.65], frequency: rare}

  # Electronics
  television: {size_m: [0.7, 2.2], frequency: common, synonyms: [tv, telly, tv set, television set], kinds: [flat screen tv], front: panel}
  monitor: {size_m: [0.35, 0.85], frequency: common, synonyms: [computer monitor], kinds: [computer monitor], front: panel}
  laptop: {size_m: [0.25, 0.45], frequency: common, synonyms: [laptop computer], front: lid, parts: [keyboard, monitor], compact: true}
  computer tower: {size_m: [0.25, 0.7], synonyms: [computer, desktop computer, pc]}
  keyboard: {size_m: [0.25, 0.55], frequency: common, synonyms: [computer keyboard], kinds: [computer keyboard]}
  mouse: {size_m: [0.06, 0.15], frequency: common, synonyms: [computer mouse], kinds: [computer mouse]}
  printer: {size_m: [0.3, 1.4], synonyms: [copier, photocopier], kinds: [photocopier]}
  projector: {size_m: [0.15, 0.5], frequency: rare}
  telephone: {size_m: [0.12, 0.35], frequency: common, kinds: [desk phone]}
  mobile phone: {size_m: [0.09, 0.18], synonyms: [cell phone, smartphone, mobile]}
  tablet: {size_m: [0.17, 0.35], kinds: [tablet computer]}
  remote control: {size_m: [0.1, 0.28], synonyms: [remote, remote controller, tv remote]}
  game controller: {size_m: [0.1, 0.22], frequency: rare, synonyms: [gamepad]}
  speaker: {size_m: [0.1, 1.3], synonyms: [loudspeaker], kinds: [loudspeaker]}
  headphones: {size_m: [0.12, 0.28]}
  camera: {size_m: [0.06, 0.3], frequency: rare}
  router: {size_m: [0.12, 0.35], frequency: rare, kinds: [wifi router]}
  power strip: {size_m: [0.15, 0.6]}
  fan: {size_m: [0.25, 1.6], kinds: [electric fan, ceiling fan], compact: true}
  lamp: {size_m: [0.2, 2.1], frequency: common, kinds: [floor lamp, table lamp, desk lamp], parts: [table, shelf], compact: true}
  ceiling light: {size_m: [0.1, 1.8], frequency: common}
  clock: {size_m: [0.1, 0.8]}
  power adapter: {size_m: [0.05, 0.2], synonyms: [charger]}
  microphone: {size_m: [0.1, 0.4], frequency: rare}
  game console: {size_m: [0.2, 0.45], frequency: rare}
  server rack: {size_m: [0.6, 2.3], frequency: rare, stands: true}

  # Office
  whiteboard: {size_m: [0.5, 4], front: panel}
  notice board: {size_m: [0.4, 2.5], synonyms: [bulletin board], kinds: [bulletin board], front: panel}
  book: {size_m: [0.12, 0.4], frequency: common, kinds: [open book]}
  binder: {size_m: [0.25, 0.4]}
  paper: {size_m: [0.1, 0.45], frequency: common, kinds: [sheet of paper]}
  pen: {size_m: [0.1, 0.2], frequency: common}
  scissors: {size_m: [0.1, 0.28]}
  stapler: {size_m: [0.08, 0.22]}
  tape: {size_m: [0.04, 0.15], kinds: [roll of tape]}
  pen holder: {size_m: [0.08, 0.25], synonyms: [pencil cup], parts: [pen, scissors]}
  hole punch: {size_m: [0.08, 0.3], frequency: rare}
  calculator: {size_m: [0.1, 0.25], frequency: rare}
  envelope: {size_m: [0.15, 0.4]}
  mouse pad: {size_m: [0.18, 0.9]}
  calendar: {size_m: [0.15, 0.8]}
  paper shredder: {size_m: [0.3, 0.9], frequency: rare, synonyms: [shredder]}
  flip chart: {size_m: [0.9, 2.1], frequency: rare, stands: true, front: panel}

  # Decoration and textiles
  plant: {size_m: [0.15, 3], frequency: common, synonyms: [potted plant, pot plant, houseplant], kinds: [potted plant], parts: [cooking pot, bucket, basket, bowl], compact: true}
  vase: {size_m: [0.1, 0.9], kinds: [ceramic vase]}
  picture: {size_m: [0.15, 2.2], frequency: common, synonyms: [picture frame], kinds: [painting, framed picture], front: panel}
  poster: {size_m: [0.3, 2], frequency: common, front: panel}
  globe: {size_m: [0.2, 0.6], frequency: rare}
  candle: {size_m: [0.04, 0.4]}
  sculpture: {size_m: [0.1, 2.2], frequency: rare, synonyms: [statue]}
  pillow: {size_m: [0.25, 0.9], frequency: common, synonyms: [cushion]}
  blanket: {size_m: [0.5, 2.6]}

  # Belongings
  backpack: {size_m: [0.3, 0.8], frequency: common, synonyms: [rucksack, knapsack], kinds: [rucksack, leather backpack]}
  handbag: {size_m: [0.2, 0.55], synonyms: [purse]}
  suitcase: {size_m: [0.45, 1.1]}
  plastic bag: {size_m: [0.2, 0.9]}
  umbrella: {size_m: [0.25, 1.3]}
  jacket: {size_m: [0.5, 1.4], synonyms: [coat]}
  hat: {size_m: [0.18, 0.45]}
  helmet: {size_m: [0.2, 0.4], frequency: rare}
  shoe: {size_m: [0.15, 0.4]}
  eyeglasses: {size_m: [0.1, 0.2], synonyms: [spectacles]}
  keys: {size_m: [0.04, 0.15]}
  wallet: {size_m: [0.08, 0.22], frequency: rare}
  paper bag: {size_m: [0.2, 0.6]}
  glove: {size_m: [0.15, 0.35]}
  walking stick: {size_m: [0.7, 1.3], frequency: rare, synonyms: [cane]}

  # Leisure and equipment
  piano: {size_m: [1.2, 2.8], frequency: rare, stands: true}
  guitar: {size_m: [0.7, 1.3], frequency: rare}
  teddy bear: {size_m: [0.15, 1]}
  ball: {size_m: [0.05, 0.8]}
  skateboard: {size_m: [0.55, 1.1], frequency: rare}
  stroller: {size_m: [0.8, 1.3], frequency: rare, synonyms: [pushchair], stands: true}
  bicycle: {size_m: [1, 2], synonyms: [bike]}
  treadmill: {size_m: [1.3, 2.3], frequency: rare, stands: true}
  ladder: {size_m: [0.8, 4]}
  toolbox: {size_m: [0.3, 1], frequency: rare}
  power drill: {size_m: [0.15, 0.4], frequency: rare, synonyms: [drill]}
  hammer: {size_m: [0.2, 0.45], frequency: rare}
  screwdriver: {size_m: [0.1, 0.35]}
  cart: {size_m: [0.6, 1.6], synonyms: [trolley], stands: true}
  wheelchair: {size_m: [0.8, 1.4], frequency: rare, stands: true, front: seat}
  tripod: {size_m: [0.3, 2], frequency: rare}
  robot: {size_m: [0.25, 2], frequency: rare}
  exercise bike: {size_m: [0.9, 1.6], frequency: rare, stands: true}
  dumbbell: {size_m: [0.15, 0.5], frequency: rare}
  doll: {size_m: [0.15, 0.8], frequency: rare}

  # Workshops and warehouses
  pallet: {size_m: [0.8, 1.4], frequency: rare, kinds: [wooden pallet]}
  pallet jack: {size_m: [1.2, 2], frequency: rare, synonyms: [pallet truck], stands: true}
  pallet rack: {size_m: [2, 15], frequency: rare, kinds: [warehouse racking], stands: true, parts: [shelf, pallet rack]}
  forklift: {size_m: [2, 4.5], frequency: rare, stands: true}
  hand truck: {size_m: [0.9, 1.6], frequency: rare, synonyms: [sack truck], stands: true}
  conveyor: {size_m: [1.5, 15], frequency: rare, kinds: [conveyor belt], stands: true}
  workbench: {size_m: [1, 4], frequency: rare, stands: true, flat_top: true}
  barrel: {size_m: [0.5, 1.2], frequency: rare, kinds: [steel drum], compact: true}
  gas cylinder: {size_m: [0.4, 1.7], frequency: rare, compact: true}
  traffic cone: {size_m: [0.3, 1], frequency: rare, stands: true, compact: true}
  bollard: {size_m: [0.6, 1.4], frequency: rare, stands: true, compact: true}
  tire: {size_m: [0.4, 1.3], frequency: rare, synonyms: [tyre]}
  safety vest: {size_m: [0.4, 0.9], frequency: rare}
  wrench: {size_m: [0.1, 0.5], frequency: rare, synonyms: [spanner]}
  pliers: {size_m: [0.12, 0.3], frequency: rare}
  tape measure: {size_m: [0.05, 0.12], frequency: rare}

# The models also look for these classes, but they are never mapped.
background: [wall, floor, ceiling, rug, person]

# Broader words that questions may use, each with the classes that it covers.
groups:
  furniture: [sofa, chair, stool, bench, table, desk, bed, crib, cabinet, wardrobe, nightstand, bookshelf, shelf, dresser, tv stand, ottoman, footstool]
  appliance: [refrigerator, oven, stove, microwave, dishwasher, coffee machine, kettle, toaster, blender, washing machine]
  seat: [sofa, chair, stool, bench]
  screen: [television, monitor]
  display: [television, monitor]
  tv monitor: [television, monitor]
  phone: [telephone, mobile phone]
  bag: [backpack, handbag, plastic bag]
  light: [lamp, ceiling light]
  heater: [radiator]
  artwork: [picture, poster, sculpture]
  carpet: [rug]
  dresser: [chest of drawers]
  chest of drawers: [dresser]
