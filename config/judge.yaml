# Written by `s-agent fit judge`. docs/judge.md explains the keys.
label:
  bias: 1.55
  detector_score: 1.73
  detector_margin: 0.47
  views: 0.87
  detection_rate: 1.4
  crops: 0.59
  classifier_margin: 0.11
  classifier_score: 0.03
  classifier_habit: -1.77
  undetected: -0.08
  undetected_margin: 0.36
  occasional_class: -1.21
  rare_class: -2.46
  too_large: -1.34
  too_small: -0.44
  mask_fill: 1.46
  estimated_depth: -0.79
  tabletop: 2.0
  flat_on_wall: 0.0
  only_pictured: -7.0
calibration:
  bias: 0.38
  label: 0.61
  any_label: 0.55
same_label_pair:
  bias: -1.94
  inside: 2.55
  encloses: 0.73
  coincides: -0.26
  seen_apart: -3.64
  seen_nested: 0.01
  nearness: 2.1
  on_surface: 0.0
  classified_as_other: 0.0
  part: 0.0
other_label_pair:
  bias: -4.75
  inside: -0.07
  encloses: 0.11
  coincides: 4.92
  seen_apart: -2.12
  seen_nested: 0.39
  nearness: -0.04
  on_surface: 0.0
  classified_as_other: 0.0
  part: 5.95
classifier_habits:
  sofa: 0.21
  chair: 0.6
  stool: 0.43
  bench: 0.35
  table: 0.85
  desk: 0.74
  bed: 0.01
  crib: 0.04
  cabinet: 0.92
  wardrobe: 0.09
  nightstand: 0.08
  bookshelf: 0.54
  shelf: 1.03
  coat rack: 0.28
  shoe rack: 0.39
  cardboard box: -0.2
  basket: 0.23
  crate: 0.13
  bucket: 0.38
  trash can: -0.04
  locker: 0.55
  safe: -0.13
  plastic container: 0.28
  door: 0.51
  window: 0.72
  stairs: 0.61
  radiator: 0.13
  fireplace: -0.21
  curtain: 0.29
  blinds: 0.22
  light switch: 0.21
  power outlet: 0.02
  thermostat: -0.32
  air conditioner: 0.03
  fire extinguisher: -0.26
  smoke detector: -0.22
  sign: 0.03
  fire alarm: -0.19
  intercom: 0.16
  first aid kit: -0.26
  air vent: 0.32
  electrical panel: 0.06
  handrail: 0.46
  elevator: 0.58
  drinking fountain: -0.16
  counter: 0.98
  sink: 0.17
  faucet: -0.09
  refrigerator: 0.16
  oven: -0.02
  stove: 0.01
  range hood: -0.23
  microwave: -0.04
  dishwasher: -0.01
  coffee machine: -0.11
  kettle: -0.16
  toaster: 0.04
  blender: -0.31
  water dispenser: -0.15
  cooking pot: -0.15
  frying pan: -0.35
  cutting board: 0.04
  plate: -0.02
  bowl: 0.04
  cup: 0.22
  drinking glass: -0.05
  bottle: -0.0
  jar: 0.01
  can: 0.03
  tray: 0.32
  knife: -0.04
  fork: 0.15
  spoon: -0.04
  paper towel roll: -0.34
  apple: -0.4
  banana: -0.48
  orange: -0.56
  bread: -0.37
  pear: -0.39
  dish rack: 0.11
  rice cooker: -0.42
  jug: 0.06
  snack bag: -0.31
  sponge: -0.2
  vending machine: -0.1
  toilet: -0.11
  bathtub: -0.01
  shower: 0.13
  towel: 0.11
  bathroom scale: -0.41
  soap dispenser: -0.09
  toothbrush: -0.03
  hair dryer: -0.41
  mirror: 0.7
  washing machine: -0.24
  ironing board: 0.06
  clothes iron: -0.09
  vacuum cleaner: -0.12
  broom: -0.02
  mop: -0.02
  toilet paper: -0.26
  tissue box: -0.2
  spray bottle: -0.27
  drying rack: 0.15
  watering can: -0.34
  television: 0.22
  monitor: 0.25
  laptop: 0.07
  computer tower: 0.3
  keyboard: 0.34
  mouse: -0.07
  printer: 0.23
  projector: -0.15
  telephone: 0.37
  mobile phone: -0.16
  tablet: -0.11
  remote control: -0.1
  game controller: -0.34
  speaker: 0.28
  headphones: -0.07
  camera: -0.31
  router: -0.12
  power strip: 0.02
  fan: 0.76
  lamp: 0.63
  ceiling light: 0.34
  clock: -0.17
  power adapter: -0.3
  microphone: -0.27
  game console: -0.1
  server rack: -0.22
  whiteboard: 0.29
  notice board: 0.06
  book: -0.19
  binder: 0.35
  paper: 0.43
  pen: 0.13
  scissors: -0.36
  stapler: 0.15
  tape: 0.41
  pen holder: 0.37
  hole punch: 0.02
  calculator: -0.21
  envelope: -0.09
  mouse pad: 0.09
  calendar: -0.41
  paper shredder: -0.0
  flip chart: 0.29
  plant: 0.29
  vase: 0.23
  picture: 0.21
  poster: -0.22
  globe: -0.39
  candle: -0.16
  sculpture: -0.39
  pillow: 0.05
  blanket: -0.07
  backpack: -0.37
  handbag: -0.27
  suitcase: -0.01
  plastic bag: 0.21
  umbrella: -0.21
  jacket: -0.44
  hat: -0.33
  helmet: -0.27
  shoe: 0.18
  eyeglasses: -0.3
  keys: -0.22
  wallet: -0.1
  paper bag: -0.15
  glove: -0.14
  walking stick: -0.17
  piano: 0.28
  guitar: -0.08
  teddy bear: -0.38
  ball: 0.12
  skateboard: -0.14
  stroller: -0.33
  bicycle: -0.53
  treadmill: -0.22
  ladder: 0.62
  toolbox: 0.12
  power drill: -0.36
  hammer: -0.21
  screwdriver: -0.05
  cart: -0.17
  wheelchair: -0.14
  tripod: -0.45
  robot: -0.21
  exercise bike: -0.5
  dumbbell: -0.31
  doll: -0.14
  pallet: 0.06
  pallet jack: -0.5
  pallet rack: -0.07
  forklift: -0.47
  hand truck: -0.35
  conveyor: 0.32
  workbench: 0.18
  barrel: 0.16
  gas cylinder: -0.22
  traffic cone: -0.42
  bollard: -0.2
  tire: -0.31
  safety vest: -0.51
  wrench: -0.34
  pliers: -0.29
  tape measure: -0.36
  wall: 0.54
  floor: 0.38
  ceiling: 0.6
  rug: -0.23
  person: -0.48
