tumble_library(export PUBLIC tumble_dataset PRIVATE nlohmann_json::nlohmann_json zip_library)
