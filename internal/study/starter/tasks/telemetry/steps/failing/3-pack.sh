echo 'packed'
