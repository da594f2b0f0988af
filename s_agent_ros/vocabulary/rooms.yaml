# The kinds of room. A clue is the probability that a room which holds that class is of the kind.
# The numbers are model-made estimates, and were not fitted to data.
kinds:
  kitchen:
    synonyms: [kitchenette, kitchen area, galley]
    clues: {stove: 0.9, oven: 0.85, dishwasher: 0.85, range hood: 0.85, refrigerator: 0.7, microwave: 0.45, toaster: 0.45, dish rack: 0.45, kettle: 0.4, coffee machine: 0.35, counter: 0.3, sink: 0.3}
  bedroom:
    clues: {bed: 0.9, crib: 0.8, nightstand: 0.5, wardrobe: 0.35}
  bathroom:
    synonyms: [restroom, washroom, ensuite, shower room]
    clues: {toilet: 0.95, bathtub: 0.95, shower: 0.9, toilet paper: 0.5, toothbrush: 0.5, sink: 0.25}
  living room:
    synonyms: [lounge, sitting room, family room, living area, lounge area, seating area]
    clues: {sofa: 0.65, television: 0.4, fireplace: 0.5, piano: 0.3}
  office:
    synonyms: [study]
    clues: {desk: 0.45, monitor: 0.4, computer tower: 0.35, printer: 0.3, keyboard: 0.25, whiteboard: 0.25}
  laundry room:
    synonyms: [utility room]
    clues: {washing machine: 0.6, ironing board: 0.3, drying rack: 0.3}
  warehouse:
    clues: {pallet rack: 0.9, forklift: 0.8, pallet jack: 0.6, pallet: 0.5}
  corridor:
    synonyms: [hallway, hall, passageway]
