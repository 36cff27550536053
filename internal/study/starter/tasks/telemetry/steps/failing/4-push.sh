echo 'pushed'
