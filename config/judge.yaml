label: {bias: 2.2, detector_score: 1.7, detector_margin: 0.4, views: 0.75, detection_rate: 1.4, crops: 0.5, classifier_margin: 0.15, classifier_score: 0.03, classifier_habit: 0, undetected: 0, undetected_margin: 0.3, occasional_class: -1.3, rare_class: -2.5, too_large: -0.9, too_small: -0.9, mask_fill: 1.4, estimated_depth: -0.8, only_pictured: -6}
calibration: {bias: 0.6, label: 0.7, any_label: 0.5}
same_label_pair: {bias: -0.3, inside: 1.3, encloses: 0.8, coincides: 0, seen_apart: -5.7, seen_nested: 0.3, nearness: 1, part: 0}
other_label_pair: {bias: -4.8, inside: 1.8, encloses: -1, coincides: 3.5, seen_apart: -2, seen_nested: 1.4, nearness: 0.2, part: 3.7}
