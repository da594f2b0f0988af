# Written by `s-agent fit judge`. docs/judge.md explains the keys.
label:
  bias: 2.91
  detector_score: 2.05
  views: 0.68
  detection_rate: 1.41
  crops: 0.49
  classifier_margin: 0.11
  classifier_score: 0.74
  sure_margin: 0.2
  habit: -2.01
  segment: 0.63
  decisive_margin: 0.42
  occasional_class: -1.38
  rare_class: -2.5
  too_large: -0.38
  too_small: -1.35
  impossible_size: -3.28
  mask_fill: 1.07
  estimated_depth: -0.58
  only_pictured: -7.0
calibration:
  bias: 0.43
  label: 0.82
  any_label: 0.3
same_label_pair:
  bias: -1.92
  inside: 2.62
  encloses: -0.06
  coincides: -0.42
  seen_apart: -3.58
  seen_nested: -0.01
  nearness: 2.28
  classified_as_other: 0.0
  part: 0.0
other_label_pair:
  bias: -5.01
  inside: -0.22
  encloses: -0.31
  coincides: 4.67
  seen_apart: -2.03
  seen_nested: 0.09
  nearness: -0.24
  classified_as_other: 3.81
  part: 6.75
habits:
  sofa: 0.26
  chair: 0.75
  stool: 0.6
  bench: 0.28
  table: 0.94
  desk: 0.77
  bed: 0.07
  crib: 0.05
  cabinet: 0.93
  wardrobe: 0.15
  nightstand: 0.26
  bookshelf: 0.53
  shelf: 0.91
  coat rack: 0.19
  shoe rack: 0.35
  cardboard box: -0.15
  basket: 0.25
  crate: 0.12
  bucket: 0.37
  trash can: 0.09
  locker: 0.48
  safe: -0.18
  plastic container: 0.35
  door: 0.44
  window: 0.54
  stairs: 0.38
  radiator: 0.11
  fireplace: -0.24
  curtain: 0.2
  blinds: 0.18
  light switch: 0.15
  power outlet: -0.0
  thermostat: -0.28
  air conditioner: -0.07
  fire extinguisher: -0.21
  smoke detector: -0.19
  sign: 0.06
  fire alarm: -0.15
  intercom: 0.13
  first aid kit: -0.17
  air vent: 0.26
  electrical panel: 0.03
  handrail: 0.31
  elevator: 0.44
  drinking fountain: -0.11
  counter: 0.85
  sink: 0.1
  faucet: -0.12
  refrigerator: 0.14
  oven: -0.08
  stove: -0.01
  range hood: -0.26
  microwave: -0.04
  dishwasher: -0.06
  coffee machine: -0.11
  kettle: -0.12
  toaster: -0.05
  blender: -0.24
  water dispenser: 0.01
  cooking pot: -0.09
  frying pan: -0.28
  cutting board: 0.06
  plate: -0.0
  bowl: 0.03
  cup: 0.28
  drinking glass: -0.03
  bottle: 0.07
  jar: 0.13
  can: 0.12
  tray: 0.36
  knife: -0.12
  fork: -0.0
  spoon: -0.09
  paper towel roll: -0.22
  apple: -0.35
  banana: -0.43
  orange: -0.48
  bread: -0.32
  pear: -0.3
  dish rack: 0.06
  rice cooker: -0.35
  jug: 0.13
  snack bag: -0.2
  sponge: -0.12
  vending machine: -0.12
  toilet: -0.1
  bathtub: -0.08
  shower: 0.03
  towel: 0.11
  bathroom scale: -0.38
  soap dispenser: 0.02
  toothbrush: -0.07
  hair dryer: -0.33
  mirror: 0.51
  washing machine: -0.24
  ironing board: 0.0
  clothes iron: -0.16
  vacuum cleaner: -0.12
  broom: -0.07
  mop: -0.02
  toilet paper: -0.18
  tissue box: -0.09
  spray bottle: -0.24
  drying rack: 0.13
  watering can: -0.24
  television: 0.18
  monitor: 0.21
  laptop: 0.11
  computer tower: 0.2
  keyboard: 0.25
  mouse: -0.01
  printer: 0.17
  projector: -0.18
  telephone: 0.3
  mobile phone: -0.18
  tablet: -0.05
  remote control: -0.08
  game controller: -0.26
  speaker: 0.22
  headphones: -0.02
  camera: -0.37
  router: -0.07
  power strip: -0.06
  fan: 0.53
  lamp: 0.53
  ceiling light: 0.21
  clock: -0.25
  power adapter: -0.26
  microphone: -0.26
  game console: -0.06
  server rack: -0.2
  whiteboard: 0.28
  notice board: 0.14
  book: -0.1
  binder: 0.37
  paper: 0.38
  pen: 0.05
  scissors: -0.31
  stapler: 0.12
  tape: 0.34
  pen holder: 0.42
  hole punch: 0.01
  calculator: -0.12
  envelope: -0.03
  mouse pad: 0.14
  calendar: -0.3
  paper shredder: 0.01
  flip chart: 0.33
  plant: 0.3
  vase: 0.27
  picture: 0.16
  poster: -0.1
  globe: -0.37
  candle: -0.13
  sculpture: -0.32
  pillow: 0.12
  blanket: -0.02
  backpack: -0.21
  handbag: -0.25
  suitcase: -0.09
  plastic bag: 0.16
  umbrella: -0.2
  jacket: -0.41
  hat: -0.26
  helmet: -0.22
  shoe: 0.09
  eyeglasses: -0.22
  keys: -0.23
  wallet: -0.11
  paper bag: -0.09
  glove: -0.13
  walking stick: -0.21
  piano: 0.14
  guitar: -0.17
  teddy bear: -0.29
  ball: -0.0
  skateboard: -0.19
  stroller: -0.33
  bicycle: -0.45
  treadmill: -0.24
  ladder: 0.41
  toolbox: 0.05
  power drill: -0.3
  hammer: -0.25
  screwdriver: -0.1
  cart: -0.21
  wheelchair: -0.14
  tripod: -0.37
  robot: -0.16
  exercise bike: -0.42
  dumbbell: -0.25
  doll: -0.16
  pallet: 0.04
  pallet jack: -0.45
  pallet rack: -0.08
  forklift: -0.44
  hand truck: -0.34
  conveyor: 0.21
  barrel: 0.16
  gas cylinder: -0.14
  traffic cone: -0.39
  bollard: -0.23
  tire: -0.26
  safety vest: -0.45
  wrench: -0.29
  pliers: -0.24
  tape measure: -0.29
  wall: 0.37
  floor: 0.31
  ceiling: 0.39
  rug: -0.2
  person: -0.45
