# Written by `s-agent fit judge`. docs/judge.md explains the keys.
label:
  bias: 2.92
  detector_score: 2.18
  views: 0.99
  detection_rate: 1.59
  crops: 0.31
  classifier_margin: 0.08
  classifier_score: 1.0
  sure_margin: 0.24
  habit: -2.15
  segment: 0.84
  decisive_margin: 0.41
  occasional_class: -1.45
  rare_class: -2.47
  too_large: -0.37
  too_small: -0.84
  impossible_size: -4.2
  mask_fill: 0.79
  estimated_depth: -0.73
  only_pictured: -7.0
calibration:
  bias: 0.71
  label: 1.03
  any_label: 0.08
same_label_pair:
  bias: -1.92
  inside: 3.21
  encloses: 0.56
  coincides: -0.03
  seen_apart: -3.62
  seen_nested: -0.04
  nearness: 2.2
  classified_as_other: 0.0
  part: 0.0
other_label_pair:
  bias: -5.1
  inside: -0.32
  encloses: -0.36
  coincides: 4.63
  seen_apart: -2.0
  seen_nested: -0.09
  nearness: -0.21
  classified_as_other: 3.82
  part: 7.02
habits:
  sofa: 0.3
  chair: 0.77
  stool: 0.62
  bench: 0.28
  table: 0.99
  desk: 0.8
  bed: 0.1
  crib: 0.09
  cabinet: 1.04
  wardrobe: 0.28
  nightstand: 0.43
  bookshelf: 0.54
  shelf: 0.93
  coat rack: 0.19
  shoe rack: 0.42
  cardboard box: -0.15
  basket: 0.22
  crate: 0.13
  bucket: 0.33
  trash can: 0.06
  locker: 0.51
  safe: -0.2
  plastic container: 0.35
  door: 0.41
  window: 0.49
  stairs: 0.34
  radiator: 0.08
  fireplace: -0.25
  curtain: 0.17
  blinds: 0.15
  light switch: 0.13
  power outlet: -0.01
  thermostat: -0.28
  air conditioner: -0.06
  fire extinguisher: -0.21
  smoke detector: -0.2
  sign: 0.04
  fire alarm: -0.14
  intercom: 0.12
  first aid kit: -0.18
  air vent: 0.25
  electrical panel: 0.0
  handrail: 0.25
  elevator: 0.38
  drinking fountain: -0.1
  counter: 0.87
  sink: 0.1
  faucet: -0.11
  refrigerator: 0.23
  oven: -0.01
  stove: 0.05
  range hood: -0.22
  microwave: 0.03
  dishwasher: -0.0
  coffee machine: -0.06
  kettle: -0.14
  toaster: -0.01
  blender: -0.21
  water dispenser: 0.07
  cooking pot: -0.09
  frying pan: -0.29
  cutting board: 0.1
  plate: -0.0
  bowl: 0.03
  cup: 0.25
  drinking glass: -0.03
  bottle: 0.06
  jar: 0.1
  can: 0.09
  tray: 0.37
  knife: -0.15
  fork: -0.01
  spoon: -0.1
  paper towel roll: -0.24
  apple: -0.34
  banana: -0.43
  orange: -0.49
  bread: -0.31
  pear: -0.34
  dish rack: 0.08
  rice cooker: -0.32
  jug: 0.08
  snack bag: -0.21
  sponge: -0.12
  vending machine: -0.14
  toilet: -0.1
  bathtub: -0.09
  shower: 0.02
  towel: 0.11
  bathroom scale: -0.37
  soap dispenser: 0.03
  toothbrush: -0.06
  hair dryer: -0.32
  mirror: 0.46
  washing machine: -0.2
  ironing board: 0.01
  clothes iron: -0.15
  vacuum cleaner: -0.09
  broom: -0.09
  mop: -0.05
  toilet paper: -0.19
  tissue box: -0.11
  spray bottle: -0.24
  drying rack: 0.15
  watering can: -0.26
  television: 0.19
  monitor: 0.23
  laptop: 0.12
  computer tower: 0.2
  keyboard: 0.24
  mouse: -0.03
  printer: 0.17
  projector: -0.17
  telephone: 0.3
  mobile phone: -0.17
  tablet: -0.03
  remote control: -0.03
  game controller: -0.23
  speaker: 0.19
  headphones: -0.05
  camera: -0.34
  router: -0.1
  power strip: -0.05
  fan: 0.5
  lamp: 0.49
  ceiling light: 0.19
  clock: -0.24
  power adapter: -0.28
  microphone: -0.28
  game console: -0.04
  server rack: -0.21
  whiteboard: 0.26
  notice board: 0.11
  book: -0.11
  binder: 0.36
  paper: 0.36
  pen: 0.0
  scissors: -0.32
  stapler: 0.1
  tape: 0.3
  pen holder: 0.4
  hole punch: 0.0
  calculator: -0.12
  envelope: -0.02
  mouse pad: 0.15
  calendar: -0.31
  paper shredder: 0.0
  flip chart: 0.29
  plant: 0.29
  vase: 0.23
  picture: 0.14
  poster: -0.12
  globe: -0.37
  candle: -0.16
  sculpture: -0.34
  pillow: 0.14
  blanket: -0.01
  backpack: -0.24
  handbag: -0.25
  suitcase: -0.12
  plastic bag: 0.13
  umbrella: -0.19
  jacket: -0.43
  hat: -0.27
  helmet: -0.22
  shoe: 0.06
  eyeglasses: -0.25
  keys: -0.2
  wallet: -0.08
  paper bag: -0.09
  glove: -0.13
  walking stick: -0.2
  piano: 0.11
  guitar: -0.18
  teddy bear: -0.23
  ball: -0.01
  skateboard: -0.21
  stroller: -0.33
  bicycle: -0.46
  treadmill: -0.26
  ladder: 0.36
  toolbox: 0.06
  power drill: -0.28
  hammer: -0.24
  screwdriver: -0.12
  cart: -0.21
  wheelchair: -0.13
  tripod: -0.35
  robot: -0.13
  exercise bike: -0.45
  dumbbell: -0.24
  doll: -0.13
  pallet: 0.05
  pallet jack: -0.46
  pallet rack: -0.09
  forklift: -0.43
  hand truck: -0.33
  conveyor: 0.17
  barrel: 0.11
  gas cylinder: -0.14
  traffic cone: -0.42
  bollard: -0.24
  tire: -0.27
  safety vest: -0.43
  wrench: -0.32
  pliers: -0.25
  tape measure: -0.29
  wall: 0.34
  floor: 0.32
  ceiling: 0.36
  rug: -0.17
  person: -0.47
