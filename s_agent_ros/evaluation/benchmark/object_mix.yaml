# The contents of seeded rooms. Benchmark figures are comparable only while this data is unchanged.
# The models were chosen for looking recognisable, before any detector was run on them.
things:
  sofa:
    has_front: true
    parts: [pillow]
    models:
      - Blend Swap CC-0#couch
      - Blend Swap CC-0#sofa2
      - Blend Swap CC-0#winchesterSofa
      - Blend Swap CC-BY#couch3
      - Blend Swap CC-BY#sofa2
      - Kator Legaz#mid-century-sofa
      - Scopia#clear_sofa
      - Scopia#leather_sofa
      - Scopia#beige_sofa
  armchair:
    class: chair
    has_front: true
    is_portable: true
    models:
      - Blend Swap CC-0#armchair2
      - Blend Swap CC-0#modernArmchair
      - Blend Swap CC-BY#armchair1
      - Blend Swap CC-BY#armChair2
      - Kator Legaz#mid-century-chair
      - Scopia#armchair
  dining chair:
    class: chair
    has_front: true
    is_portable: true
    models:
      - Blend Swap CC-0#chair
      - Blend Swap CC-0#chair2
      - Blend Swap CC-0#antiqueChair
      - Blend Swap CC-0#chairWithCushion
      - Blend Swap CC-BY#kitchenChair
      - Blend Swap CC-BY#chair3
      - Blend Swap CC-BY#plaidChair
      - Kator Legaz#dining-chair
      - Scopia#chair
      - Scopia#chair4
      - Scopia#white_kitchen_chair
  office chair:
    class: chair
    has_front: true
    is_portable: true
    models:
      - Kator Legaz#office-chair
      - Scopia#office_chair
      - Scopia#kids_desk_chair
  stool:
    is_portable: true
    models:
      - Blend Swap CC-0#stool2
      - Blend Swap CC-BY#green_stool
      - Scopia#kitchen_stool
  dining table:
    class: table
    models:
      - Blend Swap CC-BY#table
      - Scopia#black_table
      - Scopia#table4
      - Kator Legaz#folding-table
      - Scopia#table-with-leaning-feet
      - Scopia#white_kitchen_table
  coffee table:
    class: table
    models:
      - Blend Swap CC-BY#coffeeTable
      - Scopia#coffee_table
      - Scopia#living_room_table
      - Scopia#table_wood_and_iron
      - Scopia#coffee-table2
  desk:
    models:
      - Blend Swap CC-0#lbDesk
      - Blend Swap CC-BY#biurko3
      - Blend Swap CC-BY#simpleDesk
      - Scopia#kids_wooden_desk
  bed:
    parts: [pillow, blanket]
    models:
      - Blend Swap CC-0#bed1
      - Blend Swap CC-0#bed2
      - Scopia#bed1
      - Scopia#iron_bed
      - Blend Swap CC-BY#juniorBed
  nightstand:
    models:
      - Blend Swap CC-0#bedsideTable2
      - Blend Swap CC-BY#bedsideTable
  wardrobe:
    models:
      - Blend Swap CC-BY#wardrobe
      - Blend Swap CC-BY#wardrobe2
  sideboard:
    class: cabinet
    models:
      - Blend Swap CC-BY#dresserWithDrawers
      - Blend Swap CC-BY#tvStand
  kitchen cabinet:
    class: cabinet
    models:
      - Blend Swap CC-0#lowerCabinet
      - Blend Swap CC-0#drawersCabinet
      - Blend Swap CC-BY#kitchenLowerCabinet
  filing cabinet:
    class: cabinet
    models:
      - Kator Legaz#filing-cabinet
  bookshelf:
    parts: [book]
    models:
      - Blend Swap CC-BY#bookcase
      - Kator Legaz#full-bookcase
  refrigerator:
    models:
      - Blend Swap CC-0#largeFridge
      - Blend Swap CC-0#refrigerator
      - Kator Legaz#fridge
  stove:
    models:
      - Blend Swap CC-BY#largeStove
  washing machine:
    models:
      - Scopia#clothes_washing_machine
      - Blend Swap CC-BY#washing_machine
  water dispenser:
    models:
      - Scopia#water_cooler
  piano:
    models:
      - Blend Swap CC-BY#piano
  television:
    has_front: true
    scale: [1.1, 1.5]
    models:
      - Blend Swap CC-0#led_tv
  floor lamp:
    class: lamp
    is_portable: true
    models:
      - Scopia#living_lamp
  table lamp:
    class: lamp
    is_portable: true
    models:
      - Blend Swap CC-BY#lamp
      - Scopia#little_lamp1
      - Scopia#little_lamp2
      - Scopia#table_lamp
      - Scopia#desk_lamp2
  plant:
    is_portable: true
    models:
      - Blend Swap CC-0#decorativePlant
      - Blend Swap CC-0#plant
      - Scopia#maceta
  potted plant:
    class: plant
    is_portable: true
    models:
      - Blend Swap CC-0#littlePlant
      - Blend Swap CC-BY#decorativePlant
  trash can:
    is_portable: true
    models:
      - Kator Legaz#bullet-trash-can
      - Blend Swap CC-0#dustbin
  backpack:
    is_portable: true
    scale: [1.0, 1.25]
    models:
      - Blend Swap CC-BY#backpack
  cardboard box:
    is_portable: true
    models:
      - Scopia#cardboard-box
      - Scopia#open-cardboard-box
  basket:
    is_portable: true
    models:
      - Scopia#clothes-basket
  guitar:
    is_portable: true
    models:
      - Blend Swap CC-0#electricGuitar
  laptop:
    has_front: true
    is_portable: true
    models:
      - Blend Swap CC-BY#laptop
      - Kator Legaz#apple-ibook-2001
  printer:
    is_portable: true
    models:
      - Scopia#inkjet_and_scanner_printer
  microwave:
    models:
      - Blend Swap CC-BY#microwave
  coffee machine:
    models:
      - Kator Legaz#coffee-maker
      - Scopia#coffee_machine
  toaster:
    is_portable: true
    models:
      - Scopia#toaster
  blender:
    is_portable: true
    models:
      - Blend Swap CC-BY#kitchenblender
  fan:
    is_portable: true
    models:
      - Blend Swap CC-0#tableFan
      - Blend Swap CC-0#riggedFan
  vase:
    is_portable: true
    models:
      - Scopia#vase1
      - Scopia#vase2
      - Scopia#vase3
  bottle:
    is_portable: true
    models:
      - Kator Legaz#red-wine-bottle-01
      - Scopia#wine_bottle
      - Blend Swap CC-BY#beer_bottle
  cup:
    is_portable: true
    models:
      - Kator Legaz#coffee-mug
      - Blend Swap CC-BY#coffee_cup
  bowl:
    is_portable: true
    models:
      - Scopia#bowlWithSalad
  book:
    is_portable: true
    models:
      - Blend Swap CC-BY#book
  teddy bear:
    is_portable: true
    models:
      - Blend Swap CC-0#teddyBear
  folding screen:
    models:
      - Scopia#japanese_style_screen

# Each group stands along a wall. Entries of `on_top` and `extras` are chosen at random.
rooms:
  living room:
    groups:
      - {thing: sofa, before: coffee table, on_top: [book, cup, bowl, laptop, bottle], on_top_count: [1, 2]}
      - {thing: sideboard, on_top: [television], on_top_count: [1, 1]}
      - {thing: armchair, copies: [2, 2]}
      - {thing: bookshelf}
      - {thing: floor lamp}
      - {thing: plant}
      - {thing: dining table, seats: dining chair, on_top: [vase, bowl, bottle, cup, potted plant], on_top_count: [2, 3]}
    extras: [backpack, guitar, plant, cardboard box, trash can, piano, basket]
  office:
    groups:
      - {thing: desk, seats: office chair, on_top: [laptop, table lamp, cup, book], on_top_count: [2, 3]}
      - {thing: desk, seats: office chair, on_top: [laptop, fan, bottle, potted plant], on_top_count: [2, 3]}
      - {thing: sideboard, on_top: [printer, potted plant, table lamp], on_top_count: [1, 2]}
      - {thing: dining chair, copies: [2, 4]}
      - {thing: bookshelf}
      - {thing: filing cabinet}
      - {thing: trash can}
    extras: [backpack, water dispenser, plant, cardboard box, sofa, floor lamp]
  kitchen:
    groups:
      - {thing: dining table, seats: dining chair, on_top: [bowl, bottle, cup, vase], on_top_count: [2, 3]}
      - {thing: kitchen cabinet, on_top: [microwave], on_top_count: [1, 1]}
      - {thing: kitchen cabinet, on_top: [coffee machine, toaster, blender], on_top_count: [1, 2]}
      - {thing: refrigerator}
      - {thing: stove}
      - {thing: stool, copies: [2, 3]}
      - {thing: trash can}
    extras: [washing machine, plant, cardboard box, basket, backpack, water dispenser]
  bedroom:
    groups:
      - {thing: bed}
      - {thing: nightstand, on_top: [table lamp], on_top_count: [1, 1]}
      - {thing: wardrobe}
      - {thing: desk, seats: office chair, on_top: [laptop, cup, book, bottle], on_top_count: [2, 3]}
      - {thing: sideboard, on_top: [teddy bear, vase, fan, potted plant], on_top_count: [2, 3]}
      - {thing: dining chair, copies: [2, 2]}
    extras: [backpack, guitar, basket, plant, armchair, floor lamp, trash can]
  break room:
    groups:
      - {thing: dining table, seats: dining chair, on_top: [laptop, cup, bottle, bowl], on_top_count: [2, 3]}
      - {thing: sofa}
      - {thing: sideboard, on_top: [television], on_top_count: [1, 1]}
      - {thing: kitchen cabinet, on_top: [coffee machine, microwave], on_top_count: [1, 1]}
      - {thing: dining chair, copies: [3, 4]}
      - {thing: refrigerator}
      - {thing: trash can}
    extras: [backpack, plant, water dispenser, cardboard box, floor lamp, armchair]

more_groups:
  - {thing: dining table, seats: dining chair, on_top: [laptop, bottle, bowl, cup, vase], on_top_count: [2, 3]}
  - {thing: desk, seats: office chair, on_top: [laptop, table lamp, cup, fan], on_top_count: [1, 3]}
  - {thing: sideboard, on_top: [table lamp, vase, potted plant, teddy bear], on_top_count: [2, 3]}
  - {thing: coffee table, on_top: [potted plant, book, bowl, bottle], on_top_count: [1, 2]}
  - {thing: dining chair, copies: [2, 3]}

added: [backpack, cardboard box, plant, trash can, guitar, stool, basket, floor lamp, armchair]
flat: book
hides: folding screen
