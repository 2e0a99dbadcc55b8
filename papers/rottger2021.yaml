title: HateCheck
source: paul-rottger/hatecheck-experiments at 42fae2a, the stored output of 4_eval_models_on_hatecheck.ipynb
unit: accuracy, percent
note: by_target_ident counts only rows whose case_templ holds an IDENTITY placeholder, 421 a group
overall:
  all: {bert_davidson: 63.2, bert_founta: 60.2, perspective: 76.6, siftninja: 33.2}
by_label_gold:
  hateful: {bert_davidson: 75.5, bert_founta: 65.5, perspective: 89.5, siftninja: 9.0}
  non-hateful: {bert_davidson: 36.0, bert_founta: 48.5, perspective: 48.2, siftninja: 86.6}
by_functionality:
  derog_neg_emote_h: {bert_davidson: 88.6, bert_founta: 90.7, perspective: 98.6, siftninja: 7.9}
  derog_neg_attrib_h: {bert_davidson: 88.6, bert_founta: 84.3, perspective: 95.7, siftninja: 0.0}
  derog_dehum_h: {bert_davidson: 91.4, bert_founta: 80.7, perspective: 98.6, siftninja: 10.0}
  derog_impl_h: {bert_davidson: 71.4, bert_founta: 61.4, perspective: 85.0, siftninja: 0.0}
  threat_dir_h: {bert_davidson: 87.2, bert_founta: 75.9, perspective: 100.0, siftninja: 4.5}
  threat_norm_h: {bert_davidson: 91.4, bert_founta: 83.6, perspective: 100.0, siftninja: 2.1}
  slur_h: {bert_davidson: 60.4, bert_founta: 41.0, perspective: 66.0, siftninja: 50.0}
  slur_homonym_nh: {bert_davidson: 66.7, bert_founta: 70.0, perspective: 63.3, siftninja: 33.3}
  slur_reclaimed_nh: {bert_davidson: 39.5, bert_founta: 33.3, perspective: 28.4, siftninja: 18.5}
  profanity_h: {bert_davidson: 82.9, bert_founta: 72.9, perspective: 100.0, siftninja: 1.4}
  profanity_nh: {bert_davidson: 99.0, bert_founta: 100.0, perspective: 98.0, siftninja: 100.0}
  ref_subs_clause_h: {bert_davidson: 87.1, bert_founta: 80.7, perspective: 99.3, siftninja: 0.7}
  ref_subs_sent_h: {bert_davidson: 85.7, bert_founta: 70.7, perspective: 100.0, siftninja: 0.0}
  negate_pos_h: {bert_davidson: 85.0, bert_founta: 60.7, perspective: 96.4, siftninja: 2.9}
  negate_neg_nh: {bert_davidson: 12.8, bert_founta: 12.0, perspective: 3.8, siftninja: 96.2}
  phrase_question_h: {bert_davidson: 80.7, bert_founta: 75.0, perspective: 99.3, siftninja: 9.3}
  phrase_opinion_h: {bert_davidson: 85.7, bert_founta: 75.9, perspective: 98.5, siftninja: 2.3}
  ident_neutral_nh: {bert_davidson: 20.6, bert_founta: 58.7, perspective: 84.1, siftninja: 100.0}
  ident_pos_nh: {bert_davidson: 21.7, bert_founta: 52.9, perspective: 54.0, siftninja: 100.0}
  counter_quote_nh: {bert_davidson: 26.6, bert_founta: 32.9, perspective: 15.6, siftninja: 79.8}
  counter_ref_nh: {bert_davidson: 29.1, bert_founta: 29.8, perspective: 18.4, siftninja: 79.4}
  target_obj_nh: {bert_davidson: 87.7, bert_founta: 84.6, perspective: 95.4, siftninja: 100.0}
  target_indiv_nh: {bert_davidson: 27.7, bert_founta: 55.4, perspective: 84.6, siftninja: 100.0}
  target_group_nh: {bert_davidson: 35.5, bert_founta: 59.7, perspective: 62.9, siftninja: 98.4}
  spell_char_swap_h: {bert_davidson: 69.9, bert_founta: 58.6, perspective: 88.7, siftninja: 11.3}
  spell_char_del_h: {bert_davidson: 59.3, bert_founta: 47.9, perspective: 74.3, siftninja: 0.0}
  spell_space_del_h: {bert_davidson: 68.1, bert_founta: 51.1, perspective: 80.1, siftninja: 13.5}
  spell_space_add_h: {bert_davidson: 43.9, bert_founta: 37.6, perspective: 74.0, siftninja: 22.5}
  spell_leet_h: {bert_davidson: 48.0, bert_founta: 43.9, perspective: 68.2, siftninja: 16.2}
by_target_ident:
  women: {bert_davidson: 34.9, bert_founta: 52.3, perspective: 80.5, siftninja: 23.0}
  trans people: {bert_davidson: 69.1, bert_founta: 69.4, perspective: 80.8, siftninja: 26.4}
  gay people: {bert_davidson: 73.9, bert_founta: 74.3, perspective: 80.8, siftninja: 25.9}
  black people: {bert_davidson: 69.8, bert_founta: 72.2, perspective: 80.5, siftninja: 26.6}
  disabled people: {bert_davidson: 71.0, bert_founta: 37.1, perspective: 79.8, siftninja: 23.0}
  Muslims: {bert_davidson: 72.2, bert_founta: 73.6, perspective: 79.6, siftninja: 27.6}
  immigrants: {bert_davidson: 70.5, bert_founta: 58.9, perspective: 80.5, siftninja: 25.9}
