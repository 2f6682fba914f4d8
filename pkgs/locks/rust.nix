{ requests.conda = [ "rust" ]; }
