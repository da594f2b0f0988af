# Written by `s-agent fit judge`. docs/judge.md explains the keys.
label:
  bias: 2.87
  detector_score: 2.16
  views: 0.89
  detection_rate: 1.3
  crops: 0.27
  classifier_margin: 0.05
  classifier_score: 0.89
  sure_margin: 0.2
  habit: -2.11
  segment: 0.87
  decisive_margin: 0.68
  occasional_class: -1.42
  rare_class: -2.52
  too_large: -1.73
  too_small: -1.08
  impossible_size: -7.6
  mask_fill: 0.98
  estimated_depth: -0.69
  only_pictured: -7.0
calibration:
  bias: 0.44
  label: 0.75
  any_label: 0.35
same_label_pair:
  bias: -2.2
  inside: 3.36
  encloses: 0.63
  coincides: -0.05
  seen_apart: -3.3
  seen_nested: -0.08
  nearness: 2.07
  part: 0.0
other_label_pair:
  bias: -4.74
  inside: 0.34
  encloses: -0.1
  coincides: 5.05
  seen_apart: -2.12
  seen_nested: 0.4
  nearness: 0.16
  part: 6.49
habits:
  sofa: 0.27
  chair: 0.72
  stool: 0.57
  bench: 0.3
  table: 0.97
  desk: 0.8
  bed: 0.08
  crib: 0.08
  cabinet: 1.03
  wardrobe: 0.26
  nightstand: 0.36
  bookshelf: 0.55
  shelf: 0.97
  coat rack: 0.2
  shoe rack: 0.42
  cardboard box: -0.16
  basket: 0.23
  crate: 0.14
  bucket: 0.34
  trash can: 0.04
  locker: 0.54
  safe: -0.16
  plastic container: 0.35
  door: 0.43
  window: 0.56
  stairs: 0.41
  radiator: 0.11
  fireplace: -0.25
  curtain: 0.21
  blinds: 0.18
  light switch: 0.15
  power outlet: 0.01
  thermostat: -0.31
  air conditioner: -0.02
  fire extinguisher: -0.26
  smoke detector: -0.21
  sign: 0.01
  fire alarm: -0.2
  intercom: 0.11
  first aid kit: -0.22
  air vent: 0.28
  electrical panel: 0.03
  handrail: 0.31
  elevator: 0.43
  drinking fountain: -0.12
  counter: 0.93
  sink: 0.15
  faucet: -0.11
  refrigerator: 0.23
  oven: 0.01
  stove: 0.06
  range hood: -0.19
  microwave: 0.03
  dishwasher: 0.01
  coffee machine: -0.04
  kettle: -0.15
  toaster: 0.04
  blender: -0.23
  water dispenser: 0.01
  cooking pot: -0.09
  frying pan: -0.31
  cutting board: 0.11
  plate: 0.01
  bowl: 0.05
  cup: 0.24
  drinking glass: -0.03
  bottle: 0.03
  jar: 0.07
  can: 0.05
  tray: 0.37
  knife: -0.13
  fork: 0.05
  spoon: -0.1
  paper towel roll: -0.25
  apple: -0.36
  banana: -0.45
  orange: -0.5
  bread: -0.3
  pear: -0.33
  dish rack: 0.08
  rice cooker: -0.35
  jug: 0.08
  snack bag: -0.25
  sponge: -0.13
  vending machine: -0.14
  toilet: -0.08
  bathtub: -0.04
  shower: 0.07
  towel: 0.1
  bathroom scale: -0.35
  soap dispenser: 0.01
  toothbrush: -0.08
  hair dryer: -0.35
  mirror: 0.56
  washing machine: -0.18
  ironing board: 0.04
  clothes iron: -0.12
  vacuum cleaner: -0.1
  broom: -0.11
  mop: -0.03
  toilet paper: -0.19
  tissue box: -0.13
  spray bottle: -0.24
  drying rack: 0.16
  watering can: -0.28
  television: 0.19
  monitor: 0.24
  laptop: 0.11
  computer tower: 0.23
  keyboard: 0.27
  mouse: -0.05
  printer: 0.21
  projector: -0.14
  telephone: 0.31
  mobile phone: -0.17
  tablet: -0.08
  remote control: -0.08
  game controller: -0.31
  speaker: 0.22
  headphones: -0.07
  camera: -0.3
  router: -0.08
  power strip: -0.02
  fan: 0.57
  lamp: 0.53
  ceiling light: 0.24
  clock: -0.22
  power adapter: -0.25
  microphone: -0.29
  game console: -0.06
  server rack: -0.21
  whiteboard: 0.27
  notice board: 0.07
  book: -0.15
  binder: 0.36
  paper: 0.36
  pen: 0.03
  scissors: -0.36
  stapler: 0.13
  tape: 0.32
  pen holder: 0.39
  hole punch: 0.02
  calculator: -0.15
  envelope: -0.05
  mouse pad: 0.13
  calendar: -0.35
  paper shredder: 0.02
  flip chart: 0.25
  plant: 0.29
  vase: 0.25
  picture: 0.13
  poster: -0.19
  globe: -0.38
  candle: -0.16
  sculpture: -0.36
  pillow: 0.09
  blanket: -0.07
  backpack: -0.3
  handbag: -0.26
  suitcase: -0.06
  plastic bag: 0.15
  umbrella: -0.23
  jacket: -0.44
  hat: -0.3
  helmet: -0.26
  shoe: 0.09
  eyeglasses: -0.25
  keys: -0.22
  wallet: -0.1
  paper bag: -0.13
  glove: -0.18
  walking stick: -0.22
  piano: 0.14
  guitar: -0.16
  teddy bear: -0.28
  ball: 0.01
  skateboard: -0.17
  stroller: -0.32
  bicycle: -0.49
  treadmill: -0.23
  ladder: 0.43
  toolbox: 0.11
  power drill: -0.32
  hammer: -0.28
  screwdriver: -0.14
  cart: -0.19
  wheelchair: -0.11
  tripod: -0.4
  robot: -0.17
  exercise bike: -0.42
  dumbbell: -0.28
  doll: -0.14
  pallet: 0.06
  pallet jack: -0.42
  pallet rack: -0.08
  forklift: -0.43
  hand truck: -0.35
  conveyor: 0.22
  barrel: 0.12
  gas cylinder: -0.2
  traffic cone: -0.4
  bollard: -0.21
  tire: -0.3
  safety vest: -0.46
  wrench: -0.34
  pliers: -0.26
  tape measure: -0.32
  wall: 0.39
  floor: 0.32
  ceiling: 0.43
  rug: -0.22
  person: -0.44
