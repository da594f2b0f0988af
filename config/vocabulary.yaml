# The classes that the detector looks for in every keyframe. docs/configuration.md explains the keys.
things:
  # Seats, tables and beds
  sofa: {size_m: [1.2, 4], synonyms: [couch, settee, loveseat], parts: [chair, stool, bench], stands: true, front: seat, solid: true, moves: seldom, wide: true}
  chair: {size_m: [0.4, 1.5], kinds: [armchair, office chair, dining chair], parts: [stool], stands: true, front: seat, compact: true, solid: true}
  stool: {size_m: [0.3, 1], frequency: occasional, stands: true, compact: true, solid: true}
  bench: {size_m: [0.8, 3], frequency: occasional, stands: true, solid: true, moves: seldom, wide: true}
  table: {size_m: [0.4, 5], max_height_m: 1.3, kinds: [dining table, round table, coffee table, side table, workbench], stands: true, flat_top: true, solid: true, moves: seldom}
  desk: {size_m: [0.8, 3], stands: true, flat_top: true, parts: [cabinet, shelf], solid: true, moves: seldom, wide: true}
  bed: {size_m: [1.6, 2.6], stands: true, solid: true, moves: seldom, open: true}
  crib: {size_m: [0.8, 1.6], frequency: rare, synonyms: [cot], stands: true, solid: true, moves: seldom, open: true}

  # Storage
  cabinet: {size_m: [0.4, 4], synonyms: [cupboard, cabinetry], kinds: [filing cabinet, kitchen cabinet, sideboard, chest of drawers, media console], parts: [shelf], moves: seldom, wide: true}
  wardrobe: {size_m: [1.5, 3.5], frequency: occasional, synonyms: [closet], kinds: [armoire], stands: true, parts: [door, cabinet, shelf], moves: seldom}
  nightstand: {size_m: [0.3, 0.8], frequency: occasional, synonyms: [bedside table, night table, bedside cabinet], stands: true, solid: true, moves: seldom}
  bookshelf: {size_m: [0.6, 4], synonyms: [bookcase, bookshelves], kinds: [shelving unit, empty bookcase], parts: [shelf, cabinet, bookshelf], moves: seldom, open: true}
  shelf: {size_m: [0.3, 3], max_height_m: 0.8, moves: seldom, wide: true, open: true}
  coat rack: {size_m: [0.4, 2.1], frequency: occasional, synonyms: [coat stand, coat hanger], solid: true, moves: seldom}
  shoe rack: {size_m: [0.4, 1.5], frequency: rare, solid: true, moves: seldom}
  cardboard box: {size_m: [0.1, 1.2], synonyms: [box, carton]}
  basket: {size_m: [0.2, 0.9], frequency: occasional, kinds: [laundry basket], solid: true, open: true}
  crate: {size_m: [0.3, 1.2], frequency: occasional, solid: true, open: true}
  bucket: {size_m: [0.2, 0.6], frequency: occasional, solid: true}
  trash can: {size_m: [0.2, 1.2], synonyms: [bin, trash bin, rubbish bin, garbage can, garbage bin, waste bin, wastebasket, wastepaper basket, dustbin, waste container], compact: true, solid: true}
  locker: {size_m: [0.8, 3], frequency: rare, stands: true, parts: [door, cabinet], moves: seldom}
  safe: {size_m: [0.3, 1.5], frequency: rare, moves: seldom}
  plastic container: {size_m: [0.1, 0.9], frequency: occasional, synonyms: [storage box], kinds: [plastic storage box], solid: true}

  # Parts of the building
  door: {size_m: [1.7, 2.8], stands: true, front: panel, moves: never}
  window: {size_m: [0.4, 4], moves: never}
  stairs: {size_m: [1, 8], frequency: occasional, synonyms: [staircase], solid: true, moves: never}
  radiator: {size_m: [0.4, 3], max_height_m: 1.2, moves: never}
  fireplace: {size_m: [0.6, 2.5], frequency: rare, moves: never}
  curtain: {size_m: [0.9, 4], moves: never}
  blinds: {size_m: [0.5, 3], frequency: occasional, synonyms: [window blind], moves: never}
  light switch: {size_m: [0.05, 0.25], moves: never}
  power outlet: {size_m: [0.05, 0.25], synonyms: [socket], moves: never}
  thermostat: {size_m: [0.06, 0.25], frequency: occasional, moves: never}
  air conditioner: {size_m: [0.5, 1.5], frequency: rare, solid: true, moves: never}
  fire extinguisher: {size_m: [0.25, 0.9], frequency: occasional, solid: true, moves: never}
  smoke detector: {size_m: [0.07, 0.2], frequency: occasional, moves: never}
  sign: {size_m: [0.1, 1.5], kinds: [exit sign, door sign], moves: never}
  fire alarm: {size_m: [0.08, 0.3], frequency: occasional, moves: never}
  intercom: {size_m: [0.1, 0.4], frequency: rare, moves: never}
  first aid kit: {size_m: [0.15, 0.6], frequency: rare, moves: seldom}
  air vent: {size_m: [0.15, 1.2], frequency: occasional, moves: never}
  electrical panel: {size_m: [0.3, 2], frequency: rare, synonyms: [fuse box], moves: never}
  handrail: {size_m: [0.8, 8], frequency: occasional, synonyms: [railing], solid: true, moves: never}
  elevator: {size_m: [1.9, 3], frequency: rare, synonyms: [lift], kinds: [elevator door], stands: true, front: panel, moves: never}
  drinking fountain: {size_m: [0.3, 1.2], frequency: rare, synonyms: [water fountain], solid: true, moves: never}

  # Kitchen
  counter: {size_m: [0.9, 6], synonyms: [countertop, worktop], kinds: [kitchen counter], solid: true, moves: never, wide: true}
  sink: {size_m: [0.3, 1.2], synonyms: [washbasin, basin], kinds: [kitchen sink, bathroom sink], solid: true, moves: never, open: true}
  faucet: {size_m: [0.1, 0.5], synonyms: [tap], solid: true, moves: never}
  refrigerator: {size_m: [0.5, 2.2], synonyms: [fridge], stands: true, parts: [door], built_in_near: [counter, sink], moves: seldom}
  oven: {size_m: [0.4, 1.1], frequency: occasional, moves: never}
  stove: {size_m: [0.4, 1.2], frequency: occasional, synonyms: [hob, cooktop, cooker, stovetop], kinds: [kitchen range], parts: [oven], solid: true, moves: never}
  range hood: {size_m: [0.5, 1.3], frequency: rare, solid: true, moves: never}
  microwave: {size_m: [0.35, 0.8], synonyms: [microwave oven], compact: true, moves: seldom, wide: true}
  dishwasher: {size_m: [0.5, 1], frequency: occasional, built_in_near: [counter, sink], moves: never}
  coffee machine: {size_m: [0.2, 0.8], frequency: occasional, synonyms: [coffee maker, espresso machine], kinds: [espresso machine], compact: true, solid: true, moves: seldom}
  kettle: {size_m: [0.15, 0.35], frequency: occasional, solid: true}
  toaster: {size_m: [0.15, 0.45], frequency: occasional, solid: true}
  blender: {size_m: [0.25, 0.55], frequency: rare, solid: true}
  water dispenser: {size_m: [0.4, 1.6], frequency: rare, synonyms: [water cooler], parts: [bottle], solid: true, moves: seldom}
  cooking pot: {size_m: [0.15, 0.45], frequency: occasional, synonyms: [saucepan], solid: true}
  frying pan: {size_m: [0.2, 0.6], frequency: occasional, solid: true}
  cutting board: {size_m: [0.2, 0.6], frequency: occasional}
  plate: {size_m: [0.12, 0.4]}
  bowl: {size_m: [0.1, 0.4], solid: true}
  cup: {size_m: [0.06, 0.2], kinds: [mug, coffee mug, paper cup], solid: true}
  drinking glass: {size_m: [0.06, 0.25], frequency: occasional, solid: true}
  bottle: {size_m: [0.1, 0.4], kinds: [wine bottle, beer bottle, water bottle], solid: true}
  jar: {size_m: [0.06, 0.3], frequency: occasional, solid: true}
  can: {size_m: [0.06, 0.2], frequency: occasional, synonyms: [tin can], solid: true}
  tray: {size_m: [0.2, 0.7], frequency: occasional, open: true}
  knife: {size_m: [0.12, 0.4], frequency: occasional}
  fork: {size_m: [0.12, 0.25], frequency: occasional}
  spoon: {size_m: [0.1, 0.35], frequency: occasional}
  paper towel roll: {size_m: [0.2, 0.35], frequency: occasional, solid: true}
  apple: {size_m: [0.05, 0.12], frequency: occasional, solid: true}
  banana: {size_m: [0.12, 0.3], frequency: occasional, solid: true}
  orange: {size_m: [0.05, 0.12], frequency: occasional, solid: true}
  bread: {size_m: [0.1, 0.6], frequency: occasional, solid: true}
  pear: {size_m: [0.06, 0.14], frequency: occasional, solid: true}
  dish rack: {size_m: [0.3, 0.7], frequency: rare, solid: true, open: true}
  rice cooker: {size_m: [0.2, 0.45], frequency: rare, solid: true}
  jug: {size_m: [0.15, 0.35], frequency: occasional, synonyms: [pitcher], solid: true}
  snack bag: {size_m: [0.1, 0.4], frequency: occasional, kinds: [bag of snacks], solid: true}
  sponge: {size_m: [0.07, 0.18], frequency: occasional, solid: true}
  vending machine: {size_m: [1.4, 2.1], frequency: rare, stands: true, moves: seldom}

  # Bathroom and laundry
  toilet: {size_m: [0.5, 1.1], synonyms: [loo, wc, lavatory], stands: true, front: seat, solid: true, moves: never}
  bathtub: {size_m: [1.2, 2.2], frequency: occasional, synonyms: [bath, tub], stands: true, solid: true, moves: never, open: true}
  shower: {size_m: [0.8, 2.5], frequency: occasional, moves: never, open: true}
  towel: {size_m: [0.25, 1.6]}
  bathroom scale: {size_m: [0.25, 0.45], frequency: rare, solid: true}
  soap dispenser: {size_m: [0.1, 0.3], frequency: occasional, solid: true, moves: seldom}
  toothbrush: {size_m: [0.12, 0.25], frequency: occasional, solid: true}
  hair dryer: {size_m: [0.15, 0.35], frequency: rare, solid: true}
  mirror: {size_m: [0.25, 2.5], frequency: occasional, front: panel, moves: seldom}
  washing machine: {size_m: [0.6, 1.1], frequency: occasional, synonyms: [washer], moves: seldom}
  ironing board: {size_m: [0.9, 1.6], frequency: rare, stands: true, solid: true}
  clothes iron: {size_m: [0.2, 0.35], frequency: rare, solid: true}
  vacuum cleaner: {size_m: [0.3, 1.4], frequency: rare, solid: true}
  broom: {size_m: [0.8, 1.7], frequency: occasional, solid: true}
  mop: {size_m: [0.9, 1.7], frequency: rare, solid: true}
  toilet paper: {size_m: [0.09, 0.2], frequency: occasional, synonyms: [toilet roll], solid: true}
  tissue box: {size_m: [0.1, 0.3], frequency: occasional, solid: true}
  spray bottle: {size_m: [0.15, 0.35], frequency: occasional, solid: true}
  drying rack: {size_m: [0.7, 2], frequency: rare, stands: true, solid: true}
  watering can: {size_m: [0.2, 0.65], frequency: rare, solid: true}

  # Electronics
  television: {size_m: [0.7, 2.2], synonyms: [tv, telly, tv set, television set], kinds: [flat screen tv], front: panel, moves: seldom}
  monitor: {size_m: [0.35, 0.85], synonyms: [computer monitor], kinds: [computer monitor], front: panel, moves: seldom}
  laptop: {size_m: [0.25, 0.45], synonyms: [laptop computer], front: lid, parts: [keyboard, monitor], compact: true, solid: true, wide: true}
  computer tower: {size_m: [0.25, 0.7], frequency: occasional, synonyms: [computer, desktop computer, pc], solid: true, moves: seldom}
  keyboard: {size_m: [0.25, 0.55], synonyms: [computer keyboard], kinds: [computer keyboard], solid: true, wide: true}
  mouse: {size_m: [0.06, 0.15], synonyms: [computer mouse], kinds: [computer mouse], solid: true}
  printer: {size_m: [0.3, 1.4], frequency: occasional, synonyms: [copier, photocopier], kinds: [photocopier], solid: true, moves: seldom}
  projector: {size_m: [0.15, 0.5], frequency: rare, solid: true}
  telephone: {size_m: [0.12, 0.35], kinds: [desk phone], solid: true, moves: seldom}
  mobile phone: {size_m: [0.09, 0.18], frequency: occasional, synonyms: [cell phone, smartphone, mobile], solid: true}
  tablet: {size_m: [0.17, 0.35], frequency: occasional, kinds: [tablet computer]}
  remote control: {size_m: [0.1, 0.28], frequency: occasional, synonyms: [remote, remote controller, tv remote], solid: true}
  game controller: {size_m: [0.1, 0.22], frequency: rare, synonyms: [gamepad], solid: true}
  speaker: {size_m: [0.1, 1.3], frequency: occasional, synonyms: [loudspeaker], kinds: [loudspeaker], moves: seldom}
  headphones: {size_m: [0.12, 0.28], frequency: occasional, solid: true}
  camera: {size_m: [0.06, 0.3], frequency: rare, solid: true}
  router: {size_m: [0.12, 0.35], frequency: rare, kinds: [wifi router], solid: true, moves: seldom}
  power strip: {size_m: [0.15, 0.6], frequency: occasional}
  fan: {size_m: [0.25, 1.6], frequency: occasional, kinds: [electric fan, ceiling fan], compact: true, solid: true}
  lamp: {size_m: [0.2, 2.1], kinds: [floor lamp, table lamp, desk lamp], parts: [table, shelf], compact: true, solid: true, moves: seldom}
  ceiling light: {size_m: [0.1, 1.8], moves: never}
  clock: {size_m: [0.1, 0.8], frequency: occasional, moves: seldom}
  power adapter: {size_m: [0.05, 0.2], frequency: occasional, synonyms: [charger], solid: true}
  microphone: {size_m: [0.1, 0.4], frequency: rare, solid: true}
  game console: {size_m: [0.2, 0.45], frequency: rare, solid: true}
  server rack: {size_m: [0.6, 2.3], frequency: rare, stands: true, moves: seldom}

  # Office
  whiteboard: {size_m: [0.5, 4], frequency: occasional, front: panel, moves: seldom}
  notice board: {size_m: [0.4, 2.5], frequency: occasional, synonyms: [bulletin board], kinds: [bulletin board], front: panel, moves: seldom}
  book: {size_m: [0.12, 0.4], kinds: [open book]}
  binder: {size_m: [0.25, 0.4], frequency: occasional}
  paper: {size_m: [0.1, 0.45], kinds: [sheet of paper]}
  pen: {size_m: [0.1, 0.2], solid: true}
  scissors: {size_m: [0.1, 0.28], frequency: occasional}
  stapler: {size_m: [0.08, 0.22], frequency: occasional, solid: true}
  tape: {size_m: [0.04, 0.15], frequency: occasional, kinds: [roll of tape], solid: true}
  pen holder: {size_m: [0.08, 0.25], frequency: occasional, synonyms: [pencil cup], parts: [pen, scissors], solid: true}
  hole punch: {size_m: [0.08, 0.3], frequency: rare, solid: true}
  calculator: {size_m: [0.1, 0.25], frequency: rare, solid: true}
  envelope: {size_m: [0.15, 0.4], frequency: occasional}
  mouse pad: {size_m: [0.18, 0.9], frequency: occasional}
  calendar: {size_m: [0.15, 0.8], frequency: occasional, moves: seldom}
  paper shredder: {size_m: [0.3, 0.9], frequency: rare, synonyms: [shredder], solid: true, moves: seldom}
  flip chart: {size_m: [0.9, 2.1], frequency: rare, stands: true, front: panel, solid: true}

  # Decoration and textiles
  plant: {size_m: [0.15, 3], synonyms: [potted plant, pot plant, houseplant], kinds: [potted plant], parts: [cooking pot, bucket, basket, bowl, vase, trash can], compact: true, solid: true, moves: seldom}
  vase: {size_m: [0.1, 0.9], frequency: occasional, kinds: [ceramic vase], solid: true}
  picture: {size_m: [0.15, 2.2], synonyms: [picture frame], kinds: [painting, framed picture], front: panel, moves: seldom}
  poster: {size_m: [0.3, 2], front: panel, moves: seldom}
  globe: {size_m: [0.2, 0.6], frequency: rare, solid: true}
  candle: {size_m: [0.04, 0.4], frequency: occasional, solid: true}
  sculpture: {size_m: [0.1, 2.2], frequency: rare, synonyms: [statue], solid: true, moves: seldom}
  pillow: {size_m: [0.25, 0.9], synonyms: [cushion], solid: true}
  blanket: {size_m: [0.5, 2.6], frequency: occasional}

  # Belongings
  backpack: {size_m: [0.3, 0.8], synonyms: [rucksack, knapsack], kinds: [rucksack, leather backpack], solid: true}
  handbag: {size_m: [0.2, 0.55], frequency: occasional, synonyms: [purse], solid: true}
  suitcase: {size_m: [0.45, 1.1], frequency: occasional, solid: true}
  plastic bag: {size_m: [0.2, 0.9], frequency: occasional, solid: true}
  umbrella: {size_m: [0.25, 1.3], frequency: occasional, solid: true}
  jacket: {size_m: [0.5, 1.4], frequency: occasional, synonyms: [coat], solid: true}
  hat: {size_m: [0.18, 0.45], frequency: occasional, solid: true}
  helmet: {size_m: [0.2, 0.4], frequency: rare, solid: true}
  shoe: {size_m: [0.15, 0.4], frequency: occasional, solid: true}
  eyeglasses: {size_m: [0.1, 0.2], frequency: occasional, synonyms: [spectacles], solid: true}
  keys: {size_m: [0.04, 0.15], frequency: occasional, solid: true}
  wallet: {size_m: [0.08, 0.22], frequency: rare, solid: true}
  paper bag: {size_m: [0.2, 0.6], frequency: occasional, solid: true}
  glove: {size_m: [0.15, 0.35], frequency: occasional, solid: true}
  walking stick: {size_m: [0.7, 1.3], frequency: rare, synonyms: [cane], solid: true}

  # Leisure and equipment
  piano: {size_m: [1.2, 2.8], frequency: rare, stands: true, solid: true, moves: seldom, wide: true}
  guitar: {size_m: [0.7, 1.3], frequency: rare, solid: true}
  teddy bear: {size_m: [0.15, 1], frequency: occasional, solid: true}
  ball: {size_m: [0.05, 0.8], frequency: occasional, solid: true}
  skateboard: {size_m: [0.55, 1.1], frequency: rare, solid: true}
  stroller: {size_m: [0.8, 1.3], frequency: rare, synonyms: [pushchair], stands: true, solid: true}
  bicycle: {size_m: [1, 2], frequency: occasional, synonyms: [bike], solid: true}
  treadmill: {size_m: [1.3, 2.3], frequency: rare, stands: true, solid: true, moves: seldom}
  ladder: {size_m: [0.8, 4], frequency: occasional, solid: true}
  toolbox: {size_m: [0.3, 1], frequency: rare, solid: true}
  power drill: {size_m: [0.15, 0.4], frequency: rare, synonyms: [drill], solid: true}
  hammer: {size_m: [0.2, 0.45], frequency: rare, solid: true}
  screwdriver: {size_m: [0.1, 0.35], frequency: occasional, solid: true}
  cart: {size_m: [0.6, 1.6], frequency: occasional, synonyms: [trolley], stands: true, solid: true, open: true}
  wheelchair: {size_m: [0.8, 1.4], frequency: rare, stands: true, front: seat, solid: true}
  tripod: {size_m: [0.3, 2], frequency: rare, solid: true}
  robot: {size_m: [0.25, 2], frequency: rare, solid: true}
  exercise bike: {size_m: [0.9, 1.6], frequency: rare, stands: true, solid: true, moves: seldom}
  dumbbell: {size_m: [0.15, 0.5], frequency: rare, solid: true}
  doll: {size_m: [0.15, 0.8], frequency: rare, solid: true}

  # Workshops and warehouses
  pallet: {size_m: [0.8, 1.4], frequency: rare, kinds: [wooden pallet], solid: true}
  pallet jack: {size_m: [1.2, 2], frequency: rare, synonyms: [pallet truck], stands: true, solid: true}
  pallet rack: {size_m: [2, 15], frequency: rare, kinds: [warehouse racking], stands: true, parts: [shelf, pallet rack], solid: true, moves: never}
  forklift: {size_m: [2, 4.5], frequency: rare, stands: true, solid: true}
  hand truck: {size_m: [0.9, 1.6], frequency: rare, synonyms: [sack truck], stands: true, solid: true}
  conveyor: {size_m: [1.5, 15], frequency: rare, kinds: [conveyor belt], stands: true, solid: true, moves: never}
  barrel: {size_m: [0.5, 1.2], frequency: rare, kinds: [steel drum], compact: true, solid: true}
  gas cylinder: {size_m: [0.4, 1.7], frequency: rare, compact: true, solid: true}
  traffic cone: {size_m: [0.3, 1], frequency: rare, stands: true, compact: true, solid: true}
  bollard: {size_m: [0.6, 1.4], frequency: rare, stands: true, compact: true, solid: true, moves: never}
  tire: {size_m: [0.4, 1.3], frequency: rare, synonyms: [tyre], solid: true}
  safety vest: {size_m: [0.4, 0.9], frequency: rare}
  wrench: {size_m: [0.1, 0.5], frequency: rare, synonyms: [spanner]}
  pliers: {size_m: [0.12, 0.3], frequency: rare}
  tape measure: {size_m: [0.05, 0.12], frequency: rare, solid: true}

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
  bag: [backpack, handbag, plastic bag, paper bag, snack bag]
  light: [lamp, ceiling light]
  heater: [radiator]
  artwork: [picture, poster, sculpture]
  carpet: [rug]
  dresser: [chest of drawers]
  chest of drawers: [dresser]
