# Written by `s-agent fit judge`. docs/judge.md explains the keys.
label:
  bias: 2.87
  detector_score: 2.19
  views: 0.99
  detection_rate: 1.32
  crops: 0.27
  classifier_margin: 0.08
  classifier_score: 0.94
  sure_margin: 0.21
  habit: -2.15
  segment: 0.67
  decisive_margin: 0.32
  occasional_class: -1.41
  rare_class: -2.56
  too_large: -0.51
  too_small: -0.99
  impossible_size: -4.41
  mask_fill: 0.87
  estimated_depth: -0.71
  only_pictured: -7.0
calibration:
  bias: 0.57
  label: 0.98
  any_label: 0.2
same_label_pair:
  bias: -1.85
  inside: 3.2
  encloses: 0.48
  coincides: 0.07
  seen_apart: -3.41
  seen_nested: -0.34
  nearness: 2.11
  classified_as_other: 0.0
  part: 0.0
other_label_pair:
  bias: -5.1
  inside: -0.31
  encloses: -0.4
  coincides: 4.61
  seen_apart: -1.99
  seen_nested: -0.11
  nearness: -0.23
  classified_as_other: 3.85
  part: 7.0
habits:
  sofa: 0.3
  chair: 0.77
  stool: 0.62
  bench: 0.3
  table: 0.99
  desk: 0.81
  bed: 0.11
  crib: 0.1
  cabinet: 1.03
  wardrobe: 0.27
  nightstand: 0.42
  bookshelf: 0.54
  shelf: 0.93
  coat rack: 0.19
  shoe rack: 0.43
  cardboard box: -0.14
  basket: 0.22
  crate: 0.13
  bucket: 0.33
  trash can: 0.06
  locker: 0.52
  safe: -0.19
  plastic container: 0.36
  door: 0.42
  window: 0.51
  stairs: 0.36
  radiator: 0.09
  fireplace: -0.24
  curtain: 0.18
  blinds: 0.15
  light switch: 0.15
  power outlet: 0.02
  thermostat: -0.28
  air conditioner: -0.06
  fire extinguisher: -0.23
  smoke detector: -0.21
  sign: 0.03
  fire alarm: -0.17
  intercom: 0.12
  first aid kit: -0.17
  air vent: 0.26
  electrical panel: 0.02
  handrail: 0.28
  elevator: 0.4
  drinking fountain: -0.1
  counter: 0.88
  sink: 0.1
  faucet: -0.11
  refrigerator: 0.22
  oven: -0.02
  stove: 0.04
  range hood: -0.23
  microwave: 0.03
  dishwasher: -0.01
  coffee machine: -0.08
  kettle: -0.15
  toaster: -0.0
  blender: -0.22
  water dispenser: 0.05
  cooking pot: -0.09
  frying pan: -0.29
  cutting board: 0.09
  plate: -0.0
  bowl: 0.03
  cup: 0.24
  drinking glass: -0.03
  bottle: 0.05
  jar: 0.1
  can: 0.08
  tray: 0.36
  knife: -0.14
  fork: 0.0
  spoon: -0.1
  paper towel roll: -0.25
  apple: -0.35
  banana: -0.43
  orange: -0.5
  bread: -0.3
  pear: -0.33
  dish rack: 0.07
  rice cooker: -0.31
  jug: 0.08
  snack bag: -0.22
  sponge: -0.12
  vending machine: -0.14
  toilet: -0.09
  bathtub: -0.08
  shower: 0.02
  towel: 0.11
  bathroom scale: -0.37
  soap dispenser: 0.02
  toothbrush: -0.1
  hair dryer: -0.34
  mirror: 0.48
  washing machine: -0.2
  ironing board: 0.01
  clothes iron: -0.14
  vacuum cleaner: -0.11
  broom: -0.1
  mop: -0.04
  toilet paper: -0.19
  tissue box: -0.1
  spray bottle: -0.26
  drying rack: 0.14
  watering can: -0.27
  television: 0.19
  monitor: 0.23
  laptop: 0.13
  computer tower: 0.21
  keyboard: 0.25
  mouse: -0.02
  printer: 0.18
  projector: -0.18
  telephone: 0.3
  mobile phone: -0.18
  tablet: -0.05
  remote control: -0.05
  game controller: -0.26
  speaker: 0.19
  headphones: -0.05
  camera: -0.33
  router: -0.08
  power strip: -0.02
  fan: 0.5
  lamp: 0.49
  ceiling light: 0.17
  clock: -0.26
  power adapter: -0.25
  microphone: -0.27
  game console: -0.04
  server rack: -0.21
  whiteboard: 0.27
  notice board: 0.1
  book: -0.12
  binder: 0.36
  paper: 0.36
  pen: 0.02
  scissors: -0.33
  stapler: 0.1
  tape: 0.3
  pen holder: 0.4
  hole punch: 0.01
  calculator: -0.12
  envelope: -0.02
  mouse pad: 0.16
  calendar: -0.32
  paper shredder: 0.01
  flip chart: 0.28
  plant: 0.29
  vase: 0.23
  picture: 0.14
  poster: -0.14
  globe: -0.38
  candle: -0.16
  sculpture: -0.35
  pillow: 0.14
  blanket: -0.02
  backpack: -0.25
  handbag: -0.25
  suitcase: -0.08
  plastic bag: 0.14
  umbrella: -0.2
  jacket: -0.42
  hat: -0.27
  helmet: -0.24
  shoe: 0.07
  eyeglasses: -0.23
  keys: -0.21
  wallet: -0.08
  paper bag: -0.09
  glove: -0.15
  walking stick: -0.2
  piano: 0.1
  guitar: -0.2
  teddy bear: -0.23
  ball: -0.03
  skateboard: -0.21
  stroller: -0.32
  bicycle: -0.5
  treadmill: -0.23
  ladder: 0.37
  toolbox: 0.07
  power drill: -0.32
  hammer: -0.28
  screwdriver: -0.14
  cart: -0.2
  wheelchair: -0.11
  tripod: -0.36
  robot: -0.16
  exercise bike: -0.41
  dumbbell: -0.25
  doll: -0.13
  pallet: 0.05
  pallet jack: -0.43
  pallet rack: -0.07
  forklift: -0.41
  hand truck: -0.32
  conveyor: 0.19
  barrel: 0.12
  gas cylinder: -0.14
  traffic cone: -0.4
  bollard: -0.23
  tire: -0.26
  safety vest: -0.42
  wrench: -0.31
  pliers: -0.26
  tape measure: -0.3
  wall: 0.35
  floor: 0.33
  ceiling: 0.37
  rug: -0.17
  person: -0.46
