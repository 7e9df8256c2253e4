# Your changes to the generated files. These blocks merge over theirs key by key, and
# `terrashim sync` never touches this file. For example:
#
# provider "shop" {
#   source = "registry.example.com/you/shop"
# }
#
# resource "shop_item" {
#   attribute "some_name" { custom_type = case_insensitive }
#   attribute "unwanted" { drop = true }
# }
