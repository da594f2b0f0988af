# A living room (west half) and a dining corner (east half). x runs east, y north.
size_m: [6.0, 5.0, 2.6]

furniture:
  - {id: sofa_1, class: sofa, model: "Scopia#simple_sofa", at_m: [1.8, 4.55], heading_deg: -90}
  - {id: lamp_1, class: lamp, model: "Scopia#living_lamp", at_m: [3.2, 4.6], has_front: false, scale: 1.1}
  - {id: bookshelf_1, class: bookshelf, model: "Kator Legaz#full-bookcase", at_m: [0.2, 2.9], scale: 0.85}
  - {id: backpack_1, class: backpack, model: "Blend Swap CC-BY#backpack", at_m: [0.45, 1.8], has_front: false, scale: 1.2}
  - {id: cabinet_1, class: cabinet, model: "Blend Swap CC-BY#tvStand", at_m: [1.8, 0.3], heading_deg: 90}
  - {id: television_1, class: television, model: "Blend Swap CC-0#led_tv", at_m: [1.8, 0.3], heading_deg: 90, stands_on: cabinet_1, scale: 1.3}
  - {id: plant_1, class: plant, model: "Scopia#maceta", at_m: [3.2, 0.5], has_front: false, scale: 1.3}
  - {id: trash_can_1, class: trash can, model: "Kator Legaz#bullet-trash-can", at_m: [4.2, 0.3], has_front: false}
  - {id: cabinet_2, class: cabinet, model: "Blend Swap CC-BY#kitchenLowerCabinet", at_m: [5.65, 0.95], heading_deg: 180}
  - {id: microwave_1, class: microwave, model: "Blend Swap CC-BY#microwave", at_m: [5.65, 0.95], heading_deg: 180, stands_on: cabinet_2, scale: 1.2}
  - {id: refrigerator_1, class: refrigerator, model: "Blend Swap CC-0#largeFridge", at_m: [5.55, 2.15], heading_deg: 180, scale: 0.95}
  - {id: table_1, class: table, model: "Scopia#table4", at_m: [4.75, 4.4], heading_deg: -90, has_front: false}
  - {id: chair_1, class: chair, model: "Blend Swap CC-BY#plaidChair", at_m: [4.4, 3.65], heading_deg: 90, scale: 1.05}
  - {id: chair_2, class: chair, model: "Blend Swap CC-BY#plaidChair", at_m: [5.1, 3.65], heading_deg: 90, scale: 1.05}
  - {id: laptop_1, class: laptop, model: "Blend Swap CC-BY#laptop", at_m: [4.4, 4.3], heading_deg: -110, stands_on: table_1}

camera:
  size_px: [640, 480]
  horizontal_view_deg: 69
  height_m: 1.3
  rate_hz: 2
  frame_count: 70
  # One lap of the middle of the room, looking across it so that each view has parallax.
  waypoints:
    - {at_m: [1.8, 1.8], heading_deg: 80}
    - {at_m: [2.7, 1.8], heading_deg: 98}
    - {at_m: [3.2, 2.4], heading_deg: 150, tilt_down_deg: 12}
    - {at_m: [3.0, 3.2], heading_deg: 190, tilt_down_deg: 12}
    - {at_m: [2.3, 3.3], heading_deg: 243}
    - {at_m: [1.8, 2.8], heading_deg: 282}
    - {at_m: [2.3, 2.4], heading_deg: 312}
    - {at_m: [2.7, 1.9], heading_deg: 347, tilt_down_deg: 14}
    - {at_m: [2.9, 1.4], heading_deg: 375, tilt_down_deg: 14}
    - {at_m: [3.6, 1.5], heading_deg: 412}
    - {at_m: [3.4, 2.2], heading_deg: 415, tilt_down_deg: 18}
    - {at_m: [2.7, 2.9], heading_deg: 390, tilt_down_deg: 18}
