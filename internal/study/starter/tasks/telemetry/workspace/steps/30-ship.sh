echo 'shipped'
